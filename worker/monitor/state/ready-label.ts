import type { Evaluation } from "../../core/evaluation.ts";
import { hasLabel, keepsLabel, type LabelChange, labelChange } from "../../core/label.ts";
import { isProblem } from "../../core/problem.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import { withLabels, withoutLabel } from "../../core/snapshot-edits.ts";
import { SECOND } from "../../core/time.ts";
import { githubAsApp } from "../../durable/env.ts";
import type { Priority } from "../../durable/leases.ts";
import type { LockToken } from "../../durable/lock.ts";
import type { BaseServices } from "../../durable/pull-request/pull.ts";
import { addOwnLabel, readyLabelStyle, removeLabel } from "../../github/labels.ts";
import type { ReadyOverrides } from "./ready-overrides.ts";

const LONGEST_LAG = 10 * SECOND;

/** Keeps the ready label true. */
export class ReadyLabel {
  readonly #services: BaseServices;
  readonly #overrides: ReadyOverrides;
  #writing = false;
  /** Just after our write, a read without the label may be a lagging one, so it takes a second read. */
  #confirmLossUntil = 0;

  constructor(services: BaseServices, overrides: ReadyOverrides) {
    this.#services = services;
    this.#overrides = overrides;

    services.scheduler.add({
      name: "ready label",
      dueAt: () => (services.state.label.get().due ? 0 : undefined),
      run: () => this.sync("background"),
    });
  }

  keepsWatched(): boolean {
    return (
      this.#services.state.label.get().ours !== undefined ||
      this.#services.pull.reader.context?.policy.labelAll === true
    );
  }

  /** A person who removes the label holds that head. */
  holdIfRemoved(snapshot: Snapshot): void {
    const { state } = this.#services;
    const { ours, seenOn } = state.label.get();
    if (!ours || !seenOn || hasLabel({ pull: snapshot }, ours)) return;

    if (Date.now() < this.#confirmLossUntil) this.#services.pull.reader.hint({ urgency: "soon" });
    this.#confirmLossUntil = 0;
    if (this.#services.pull.reader.stale) return;

    this.#overrides.hold(seenOn);
    state.label.set({ due: false });
  }

  reconcile(evaluation: Evaluation): undefined {
    const { state } = this.#services;
    if (this.#writing) return;

    const { readyLabel } = evaluation.policy;
    const adopted =
      keepsLabel(evaluation) && evaluation.staysReady && hasLabel(evaluation, readyLabel) ? readyLabel : undefined;
    const { ours = adopted, seenOn } = state.label.get();
    const present = ours !== undefined && hasLabel(evaluation, ours);
    const due = labelChange(evaluation, ours) !== undefined;

    // While a read is awaited, a write of ours whose answer was lost may yet show.
    state.label.set({
      ours: present || evaluation.stale ? ours : undefined,
      seenOn: present && !due ? evaluation.pull.headSha : seenOn,
      due,
    });
  }

  sync(priority?: Priority): Promise<void> {
    return this.#services.pull.lock.run(async (held) => {
      const change = labelChange(this.#services.pull.evaluation(), this.#services.state.label.get().ours);

      if (change) await this.write(held, change, priority);
      else this.#services.pull.reconcile();
    });
  }

  async write(_held: LockToken, change: LabelChange, priority?: Priority): Promise<void> {
    const { env, state, pull } = this.#services;
    // A label that is no longer true does not wait behind a backlog.
    const github = githubAsApp(env, pull.ref.repo, "add" in change ? priority : "urgent");
    state.label.set({ ours: "add" in change ? change.add : change.remove, due: true });
    this.#writing = true;

    try {
      if ("add" in change) {
        await pull.reader.write(addOwnLabel(github, pull.ref, readyLabelStyle(change.add)), withLabels([change.add]));
        this.#confirmLossUntil = Date.now() + LONGEST_LAG;
      } else await pull.reader.write(removeLabel(github, pull.ref, change.remove), withoutLabel(change.remove));

      pull.log("label", change);
    } catch (error) {
      // The write may have happened all the same.
      if (isProblem(error, "outage")) pull.reader.hint({ urgency: "soon" });
      throw error;
    } finally {
      this.#writing = false;
      pull.reconcile();
    }
  }
}
