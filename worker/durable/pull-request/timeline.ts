import type { Evaluation } from "../../core/evaluation.ts";
import { describeFailures } from "../../core/reason.ts";
import { pullKey } from "../../core/reference.ts";
import { randomId } from "../../core/secrets.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import { shortSha } from "../../core/text.ts";
import { SECOND } from "../../core/time.ts";
import type { TimelineEvent } from "../../core/timeline-event.ts";
import { installationOf } from "../env.ts";
import type { Outbox } from "../outbox.ts";
import type { BaseServices } from "./pull.ts";

const LENGTH = 300;

/** Without `at`, it happens now. */
type Line = Omit<TimelineEvent, "id" | "at"> & { at?: number };

/** When GitHub says that it was merged or closed. Its times are whole seconds, and ours within that second come first. */
export function endedAt({ state, merge, updatedAt }: Snapshot): number | undefined {
  const at = state === "closed" ? updatedAt : merge?.at;

  return at && Math.min(Date.now(), at + SECOND - 1);
}

/** The lines that an evaluation gives, each under a key that changes when the line should be written again. */
function linesOf({ pull, ci, staysReady, blockers }: Evaluation): Record<string, Line> {
  const head = shortSha(pull.headSha);
  const lines: Record<string, Line> = { [`head:${head}`]: { kind: "head", detail: `The head is ${head}` } };

  if (ci.state === "passing") lines[`passed:${head}`] = { kind: "ci-passed", detail: "CI passed" };
  if (ci.state === "failing") {
    lines[`failed:${head}`] = { kind: "ci-failed", detail: `CI failed: ${describeFailures(pull, ci.failed)}` };
  }
  if (pull.lastMergeable === "conflicting" && !blockers.some(({ code }) => code === "restacking"))
    lines.conflict = { kind: "conflict", detail: "It conflicts with its base" };
  if (staysReady) lines[`ready:${head}`] = { kind: "ready", detail: "Ready for human review" };
  if (pull.state !== "open") lines.end = { kind: pull.state, by: pull.merge?.by.login, detail: `It was ${pull.state}` };

  return lines;
}

/** Who did what, for the dashboard and the log. */
export class Timeline {
  readonly #services: BaseServices;
  readonly #outbox: Outbox<TimelineEvent>;

  constructor(services: BaseServices) {
    const { env, state, pull } = services;
    this.#services = services;
    this.#outbox = state.activity((event) => installationOf(env, pull.ref.repo).activity.record(pull.ref, event));
  }

  all(): TimelineEvent[] {
    return this.#services.state.timeline.get();
  }

  add(line: Line, id = randomId(9)): TimelineEvent {
    const event = { ...line, id, at: line.at ?? Date.now() };
    this.#services.state.timeline.set([...this.all(), event].slice(-LENGTH));
    this.#services.pull.log(line.kind, { by: line.by, detail: line.detail });

    return event;
  }

  /** Adds a line that also counts in the team's activity, which outlives this object and counts each `id` once. */
  share(line: Line, id?: string): void {
    this.#outbox.send("activity", this.add(line, id));
  }

  reconcile(evaluation: Evaluation): undefined {
    const { state } = this.#services;
    const { pull } = evaluation;
    const lines = linesOf(evaluation);
    const at = endedAt(pull);
    let before = state.timelineKeys.get();

    if (before.includes("end") && pull.state !== "closed" && this.#lastEnd() === "closed") {
      this.add({ kind: "reopened", detail: "It was reopened", at });
      before = before.filter((key) => key !== "end");
    }

    for (const [key, line] of Object.entries(lines)) {
      if (before.includes(key)) continue;

      if (line.kind === "merged") this.share({ ...line, at, data: { title: pull.title } }, `merged ${pullKey(pull)}`);
      else this.add({ ...line, at });
    }
    state.timelineKeys.set(Object.keys(lines));
  }

  #lastEnd(): TimelineEvent["kind"] | undefined {
    return this.all().findLast(({ kind }) => kind === "closed" || kind === "merged")?.kind;
  }
}
