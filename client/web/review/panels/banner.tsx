import type { ComponentChildren, VNode } from "preact";
import { useAttempt } from "../../ui/dialog.tsx";
import { Icon, type IconName } from "../../ui/icon.tsx";
import type { Facts, Launch } from "../model/launch.ts";

interface Props {
  launch: Launch;
  facts: Facts;
}

/** Shows the review's state, unless it is simply open. */
export function Banner({ launch, facts: { agent, ending, pull, polished } }: Props): VNode | null {
  const { busy, error, run } = useAttempt();
  const problem = error ?? launch.draft.problem.value;

  const button = (label: string, work: () => Promise<void>): VNode => (
    <button type="button" class="button" disabled={busy} onClick={() => run(work)}>
      {label}
    </button>
  );
  const banner = (tone: string, icon: IconName, text: string, actions?: ComponentChildren): VNode => (
    <div class="review-banner" data-tone={tone} role="status">
      <Icon name={icon} />
      <p>
        {text} {problem && <strong>{problem}</strong>}
      </p>
      {actions}
    </div>
  );
  const resume = button("Resume review", () => launch.resume());
  const waiting = (text: string): VNode => banner("amber", "pending", text, resume);

  switch (ending?.how) {
    case "sent":
      return banner("green", "passed", `Sent to ${agent}. You can close this tab.`);

    case "closed":
      return banner("neutral", "none", "Closed without a verdict. You can close this tab.");

    case "posted":
      return banner(
        "green",
        "passed",
        "Your review is posted.",
        <a class="button" href={ending.url} target="_blank" rel="noreferrer">
          See it on GitHub
        </a>,
      );

    case "discuss":
      return waiting(`${agent} has your questions, and answers in its own window. Your other notes are kept.`);

    case "polish":
      if (!polished) return waiting(`${agent} is polishing your wording. Nothing is posted until you confirm it.`);
      if (polished.answer) return banner("neutral", "none", `The polished review: ${polished.answer.message}`, resume);

      return banner(
        "accent",
        "review",
        "The polished wording is ready.",
        <>
          {resume}
          <a class="button primary" href={`/confirm/${polished.confirmationId}`}>
            Compare and confirm
          </a>
        </>,
      );

    case undefined:
      if (pull?.moved)
        return banner(
          "amber",
          "commit",
          "The pull request has new commits.",
          button("Load them", () => launch.followHead()),
        );
      return problem ? banner("red", "alert", "Your latest changes are only in this tab.") : null;
  }
}
