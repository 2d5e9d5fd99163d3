import type { ComponentChildren, VNode } from "preact";
import { Icon, type IconName } from "../../ui/icon.tsx";
import { useAttempt } from "../../ui/use-attempt.ts";
import type { Facts, Launch } from "../model/launch.ts";

interface Props {
  launch: Launch;
  facts: Facts;
}

/** Says where the review stands, whenever that is anything but simply open. */
export function Banner({ launch, facts: { agent, ending, pull, polished } }: Props): VNode | null {
  const { busy, error, run } = useAttempt();
  const trouble = error ?? launch.draft.trouble.value;

  const button = (label: string, work: () => Promise<void>): VNode => (
    <button type="button" class="button" disabled={busy} onClick={() => run(work)}>
      {label}
    </button>
  );
  const say = (tone: string, icon: IconName, text: string, actions?: ComponentChildren): VNode => (
    <div class="review-banner" data-tone={tone} role="status">
      <Icon name={icon} />
      <p>
        {text} {trouble && <strong>{trouble}</strong>}
      </p>
      {actions}
    </div>
  );
  const resume = button("Resume review", () => launch.resume());

  switch (ending?.how) {
    case "sent":
      return say("green", "passed", `Sent to ${agent}. You can close this tab.`);

    case "closed":
      return say("neutral", "none", "Closed without a verdict. You can close this tab.");

    case "posted":
      return say(
        "green",
        "passed",
        "Your review is posted.",
        <a class="button" href={ending.url} target="_blank" rel="noreferrer">
          See it on GitHub
        </a>,
      );

    case "discuss":
      return say(
        "amber",
        "pending",
        `${agent} has your questions, and answers in its own window. Your other notes are kept.`,
        resume,
      );

    case "polish":
      if (!polished)
        return say(
          "amber",
          "pending",
          `${agent} is polishing your wording. Nothing is posted until you confirm it.`,
          resume,
        );
      if (polished.answer) return say("neutral", "none", `The polished review: ${polished.answer.message}`, resume);

      return say(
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
        return say(
          "amber",
          "commit",
          "The pull request has new commits.",
          button("Load them", () => launch.followHead()),
        );
      return trouble ? say("red", "alert", "Your latest changes are only in this tab.") : null;
  }
}
