import type { JobGrant } from "../../core/agent.ts";
import type { BaseReading } from "../../core/base-check.ts";
import { seenBy } from "../../core/evaluation.ts";
import type { Hint } from "../../core/hint.ts";
import type { PullRef } from "../../core/reference.ts";
import { type Status, statusOf } from "../../core/status.ts";
import { BaseObject } from "../base-object.ts";
import { createModules, type Modules } from "./modules.ts";
import { forget, keepsWatched, readDiffs, reconcile, reconcileUnread } from "./reconcile.ts";
import { createServices } from "./services.ts";

/** One pull request: the shared copy of it, and the only writer of our records about it. */
export class PullRequest extends BaseObject {
  readonly #modules: Modules = createModules(
    createServices(this.objectContext, {
      reconcile: (snapshot) => reconcile(this.#modules, snapshot),
      unread: () => reconcileUnread(this.#modules),
      readDiffs: () => readDiffs(this.#modules),
      keepsWatched: () => keepsWatched(this.#modules),
      forget: () => forget(this.#modules),
    }),
  );

  accessor monitors = this.#modules.monitors;
  accessor feedback = this.#modules.feedback;
  accessor briefing = this.#modules.briefing;
  accessor failures = this.#modules.failures;
  accessor reviews = this.#modules.reviews;
  accessor merging = this.#modules.merging;
  accessor queueMember = this.#modules.queueMember;
  accessor stack = this.#modules.stack;
  accessor upgrades = this.#modules.upgrades;
  accessor jobs = this.#modules.jobs;
  accessor human = this.#modules.human;
  accessor reading = this.#modules.reading;
  accessor editing = this.#modules.editing;
  accessor remarks = this.#modules.remarks;
  accessor watches = this.#modules.watches;
  accessor decisions = this.#modules.decisions;
  accessor detail = this.#modules.detail;

  hint(ref: PullRef, hint: Hint): void {
    const { pull, publisher } = this.#modules;
    pull.adopt(ref);

    const isRenamed = hint.sign?.kind === "context" && ref.repo.name !== pull.ref.repo.name;
    pull.reader.hint(isRenamed ? { urgency: "soon" } : hint);

    if (hint.unindexed) publisher.sendAgain("row");
    if (hint.sign?.kind === "base") pull.byAlarm("reconcile");
    this.resume();
  }

  baseChecked(askedAt: number, reading: BaseReading | undefined): void {
    this.#modules.pull.reader.baseChecked(askedAt, reading);
    this.#modules.publisher.sendAgain("route");
  }

  invalidate(message: string, retryAt?: number): void {
    this.#modules.pull.reader.error.invalidate(message, retryAt);
    this.#modules.pull.byAlarm("reconcile");
  }

  revalidate(message: string): void {
    this.#modules.pull.reader.error.revalidate(message);
    this.#modules.pull.byAlarm("reconcile");
  }

  async status(ref: PullRef, headSha?: string, job?: JobGrant): Promise<Status> {
    const { evaluation, stale } = await this.#modules.pull.lastKnown(ref, { headSha, mergeability: true });

    return { ...statusOf(seenBy(job, evaluation), stale, headSha), queue: await this.#modules.stay.place() };
  }

  /** Ends its monitors and deletes all that it holds. */
  forget(): void {
    if (this.#modules.pull.known) this.#modules.pull.byAlarm("forget");
  }

  protected override about(): { repo?: string; pr?: number } {
    const { pull } = this.#modules;

    return pull.known ? { repo: pull.ref.repo.name, pr: pull.ref.number } : {};
  }
}
