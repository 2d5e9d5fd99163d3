import type { View } from "../../core/evaluation.ts";
import { randomId } from "../../core/secrets.ts";
import { describeFailures } from "../../core/shared-reasons.ts";
import { shortSha } from "../../core/text.ts";
import type { Happening } from "../../core/timeline-event.ts";
import { installationOf } from "../env.ts";
import { Outbox } from "../outbox.ts";
import type { Cell } from "../store.ts";
import type { Concern, Pull } from "./pull.ts";

const LENGTH = 300;

type Line = Omit<Happening, "id" | "at">;

/** The lines that a judgement gives, each under a key that changes when the line should be written again. */
function linesOf({ pull, ci, staysReady }: View): Record<string, Line> {
  const head = shortSha(pull.headSha);
  const lines: Record<string, Line> = { [`head:${head}`]: { kind: "head", detail: `The head is ${head}` } };

  if (ci.state === "passing") lines[`passed:${head}`] = { kind: "ci-passed", detail: "CI passed" };
  if (ci.state === "failing") {
    lines[`failed:${head}`] = { kind: "ci-failed", detail: `CI failed: ${describeFailures(pull, ci.failed)}` };
  }
  if (pull.lastMergeable === "conflicting") lines.conflict = { kind: "conflict", detail: "It conflicts with its base" };
  if (staysReady) lines[`ready:${head}`] = { kind: "ready", detail: "Ready for human review" };
  if (pull.state !== "open") lines.end = { kind: pull.state, by: pull.merge?.by.login, detail: `It was ${pull.state}` };

  return lines;
}

/** Who did what, for the dashboard and the log. */
export class Timeline implements Concern {
  readonly #pull: Pull;
  readonly #happenings: Cell<Happening[]>;
  readonly #standing: Cell<string[]>;
  readonly #outbox: Outbox<Happening>;

  constructor(pull: Pull) {
    this.#pull = pull;
    this.#happenings = pull.ground.store.cell("timeline", []);
    this.#standing = pull.ground.store.cell("timeline-standing", []);
    this.#outbox = new Outbox(pull.ground, "activity", (happening) =>
      installationOf(pull.env, pull.ref.repo).activity.record(pull.ref, happening),
    );
    pull.join(this);
  }

  all(): Happening[] {
    return this.#happenings.get();
  }

  add(line: Line): Happening {
    const happening = { ...line, id: randomId(9), at: Date.now() };
    this.#happenings.set([...this.all(), happening].slice(-LENGTH));
    this.#pull.log(line.kind, { by: line.by, detail: line.detail });

    return happening;
  }

  /** Adds a line that also counts in the team's activity, which outlives this object. */
  share(line: Line): void {
    this.#outbox.send("activity", this.add(line));
  }

  settle(view: View): undefined {
    const lines = linesOf(view);
    const before = this.#standing.get();

    for (const [key, line] of Object.entries(lines)) {
      if (before.includes(key)) continue;

      // One that was merged before we first read it is not this moment's activity.
      if (line.kind === "merged" && before.length > 0) this.share({ ...line, data: { title: view.pull.title } });
      else this.add(line);
    }
    this.#standing.set(Object.keys(lines));
  }
}
