import type { VNode } from "preact";
import type { MemberView, QueueView } from "../../../worker/contract.ts";
import { api } from "../api.ts";
import { Action, SelectField } from "../ui/index.ts";

const PAUSE_EFFECT = "Nothing is merged through Pullwire there, and no new batch starts. Everyone keeps their place.";

/** Ends a pause, or tries a stuck queue again. */
export function Resume({ repo, base, paused }: { repo: string; base: string; paused: boolean }): VNode {
  const run = () => api("/api/queues/resume", { body: { repo, base } });

  return paused ? (
    <Action label="Resume" title={`Resume the queue of ${base}?`} confirm="Resume queue" run={run}>
      <p class="muted">Testing goes on, and what has passed is merged at once.</p>
    </Action>
  ) : (
    <Action label="Try again" title={`Try the queue of ${base} again?`} confirm="Try now" run={run}>
      <p class="muted">A batch that is stuck is closed and made anew. Apply the cure first.</p>
    </Action>
  );
}

export function PauseOrResume({ queue: { repo, base, paused, problem } }: { queue: QueueView }): VNode {
  const pause = () => api("/api/queues/pause", { body: { repo, base } });

  return (
    <>
      {(paused || problem) && <Resume repo={repo} base={base} paused={paused !== undefined} />}
      {!paused && (
        <Action label="Pause" title={`Pause the queue of ${base}?`} confirm="Pause queue" run={pause}>
          <p class="muted">{PAUSE_EFFECT}</p>
        </Action>
      )}
    </>
  );
}

/** For when no queue is on show: none is in use, or GitHub is down. */
export function PauseRepository({ repos }: { repos: string[] }): VNode {
  return (
    <Action
      label="Pause"
      title="Pause a repository's queues"
      confirm="Pause queues"
      run={(form) => api("/api/queues/pause", { body: Object.fromEntries(form) })}
    >
      <p class="muted">{PAUSE_EFFECT}</p>
      <SelectField label="Where" name="repo" options={repos} />
    </Action>
  );
}

export function MemberControls({ repo, member: { number, position } }: { repo: string; member: MemberView }): VNode {
  const send = (action: string) => () => api(`/api/queues/${action}`, { body: { repo, pr: number } });

  return (
    <span class="member-controls">
      {position > 1 && (
        <Action
          label={`Put #${number} first`}
          icon="first"
          title={`Put #${number} first?`}
          confirm="Put first"
          run={send("first")}
        >
          <p class="muted">The order changes, so the batches under way are closed and tested anew.</p>
        </Action>
      )}
      <Action
        label={`Take #${number} out`}
        icon="close"
        look="danger"
        title={`Take #${number} out of the queue?`}
        confirm="Take out"
        run={send("remove")}
      >
        <p class="muted">
          It stays open, its auto-merge is turned off and its agent is told. Batches that hold it are tested anew
          without it.
        </p>
      </Action>
    </span>
  );
}
