import type { VNode } from "preact";
import { useId } from "preact/hooks";
import type { Assignments, InboxItem } from "../../../worker/contract.ts";
import { api } from "../api.ts";
import { useResource } from "../resource.ts";
import { mayPush, useViewer } from "../shell/context.ts";
import { Action } from "../ui/dialog.tsx";
import { OwnAgentField } from "./own-agent.tsx";

interface Pull {
  repo: string;
  number: number;
}

/** Sends what the dialog's form holds, together with `fixed`. */
function decide(action: string, { repo, number }: Pull, fixed: object = {}): (form: FormData) => Promise<unknown> {
  return (form) =>
    api(`/api/decisions/${action}`, { body: { repo, pr: number, ...fixed, ...Object.fromEntries(form) } });
}

const RULINGS = [
  { outcome: "overruled", label: "Overrule", title: "Overrule this finding?", meaning: "is mistaken" },
  { outcome: "accepted", label: "Accept risk", title: "Accept this risk?", meaning: "is real, and may stay" },
];

export function DecideFinding({ pull, finding }: { pull: Pull; finding: { id: string; title: string } }): VNode | null {
  if (!mayPush(useViewer(), pull.repo)) return null;

  return (
    <div class="need-actions">
      {RULINGS.map(({ outcome, label, title, meaning }) => (
        <Action
          key={outcome}
          label={label}
          title={title}
          run={decide("finding", pull, { findingId: finding.id, outcome })}
        >
          <p class="muted">
            You decide that “<bdi>{finding.title}</bdi>” {meaning}, so it no longer blocks. If it was a reviewer's last
            blocker, their request for changes is dismissed on GitHub in your name.
          </p>
          <label class="field">
            <span>Why</span>
            <input class="input" name="reason" required maxLength={500} />
          </label>
        </Action>
      ))}
    </div>
  );
}

function ReviewerField(): VNode {
  const { data } = useResource<Assignments>("/api/dashboard/agents", { affectedBy: () => false });
  const connected = useId();

  return (
    <label class="field">
      <span>Reviewer, as login or login/agent</span>
      <input class="input" name="to" required autoComplete="off" list={connected} />
      <datalist id={connected}>
        {data?.connected.map((agent) => (
          <option key={agent} value={agent} />
        ))}
      </datalist>
    </label>
  );
}

export function HandOver({ pull, work }: { pull: Pull; work: "review" | "fix" }): VNode {
  return (
    <Action label="Hand over" title={`Hand the ${work} to another agent`} run={decide("hand-over", pull, { work })}>
      <p class="muted">{work === "review" ? "It is asked in place of the others." : "Any other monitor on it ends."}</p>
      {work === "review" ? <ReviewerField /> : <OwnAgentField repo={pull.repo} />}
    </Action>
  );
}

interface StallProps {
  pull: Pull;
  stall: NonNullable<InboxItem["stall"]>;
  hasMonitor: boolean;
}

export function StallActions({ pull, stall, hasMonitor }: StallProps): VNode | null {
  if (!mayPush(useViewer(), pull.repo) || stall === "queue-stuck") return null;

  if (stall === "rounds-spent") {
    return (
      <Action
        label="Allow another round"
        title="Allow another round?"
        confirm="Allow"
        run={decide("another-round", pull)}
      >
        <p class="muted">The findings stand. Its agent is told to fix them, and the reviewer is asked once more.</p>
      </Action>
    );
  }

  const work = stall === "unclaimed" || stall === "claim-lapsed" ? "review" : "fix";
  const agents = work === "review" ? "The reviewer's agents are" : "Its agent is";

  return (
    <>
      {(work === "review" || hasMonitor) && (
        <Action label="Ask again" title="Ask again?" confirm="Ask" run={decide("ask-again", pull)}>
          <p class="muted">{agents} called once more. If nothing happens, it stalls again.</p>
        </Action>
      )}
      <HandOver pull={pull} work={work} />
    </>
  );
}
