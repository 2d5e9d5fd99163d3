import type { Agent } from "../../core/agent.ts";
import type { Evaluation } from "../../core/evaluation.ts";
import { Problem, unless } from "../../core/problem.ts";
import { given, type Reason } from "../../core/reason.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import { list, quote } from "../../core/text.ts";
import { accountOf, githubAs, installationOf, pullRequestOf, repositoryOf } from "../../durable/env.ts";
import type { Services } from "../../durable/pull-request/services.ts";
import type { Cell } from "../../durable/store.ts";
import { enqueue, merge, sendingThrough } from "../../github/merges.ts";
import { methodOf } from "../rules/gate/branch.ts";
import { type Request, situationOf } from "../rules/gate/facts.ts";
import { changing, frozen } from "../rules/gate/holds.ts";
import { inspect, refusals } from "../rules/gate/index.ts";
import type { Path } from "../rules/progress.ts";
import { type Result, readForDecision } from "./decision.ts";
import type { MergeRecord } from "./merge-record.ts";

/** After a lost answer, how long to wait before each look at what happened. */
const LOOKS = [250, 1000, 2000];

const withdrawn: Reason = {
  code: "withdrawn",
  detail: "the merge is no longer asked for, or its agent lost the right",
};

export interface Attempt extends Pick<Request, "method"> {
  agent: Agent;
  path: Path;
  /** What this path holds against the merge, besides the rails of every merge. */
  reasons: Reason[];
  /** For a standing wish, which can be taken back at any moment. */
  isStillWanted?(): boolean;
}

/** `refused` is the gate's "no"; `blocked` is GitHub's. */
export type Merge = (
  evaluation: Evaluation,
  attempt: Attempt,
) => Promise<Result & { status: "merged" | "enqueued" | "refused" | "blocked" }>;

type Outcome = Awaited<ReturnType<Merge>>;

/** The only code that merges. It runs the gate itself, so no path can get round it. */
export class Merger {
  readonly #services: Services;
  readonly #record: MergeRecord;
  /** Where a merge was sent whose outcome is not known. It keeps the turn until it shows, or the lease ends. */
  readonly #unsure: Cell<Pick<Snapshot, "baseRef" | "baseSha"> | undefined>;

  constructor(services: Services, record: MergeRecord) {
    const { pull } = services;
    this.#services = services;
    this.#record = record;
    this.#unsure = pull.objectContext.store.cell("merge-unsure", undefined);

    pull.objectContext.scheduler.add({
      name: "return merge turn",
      dueAt: () => (this.#unsure.get() && pull.reader.snapshot?.state === "merged" ? 0 : undefined),
      run: () => pull.lock.run(() => this.#returnTurn()),
    });
  }

  /** Runs `decide` during this pull request's turn to merge into its base. It must read before it judges. */
  async inTurn<T>(decide: (merge: Merge) => Promise<T>): Promise<T> {
    const { pull } = this.#services;
    const { number } = pull.ref;
    const repository = repositoryOf(pull.env, pull.ref.repo);

    let { baseRef } = pull.evaluation().pull;
    await this.#takeTurn(baseRef);

    // The turn is now this decision's, which reads what became of any earlier merge.
    this.#unsure.set(undefined);

    let mergedOnto: string | undefined;
    const mergeInTurn: Merge = async (evaluation, attempt) => {
      const mergeChecks = inspect(evaluation, { method: attempt.method });
      const reasons = [...attempt.reasons, ...mergeChecks.flatMap((rail) => rail.reasons)];
      if (reasons.length > 0) return { status: "refused", reasons };

      const inherited = await this.#inheritedObjections(evaluation.pull);
      if (inherited.length > 0) return { status: "refused", reasons: inherited };

      // The read showed a new base. `confirm` still refuses it if another merge into that one came after it.
      if (evaluation.pull.baseRef !== baseRef) {
        await repository.mergeLease.release(baseRef, number);
        baseRef = evaluation.pull.baseRef;
        await this.#takeTurn(baseRef);
      }

      const evidence = mergeChecks.map((rail) => `${rail.rail}: ${rail.evidence}`);
      let outcome = await this.#write(evaluation, attempt, evidence);

      // A hint is often a late echo, so it gets one more read.
      if (outcome.status === "refused" && this.#hasUnreadHint()) {
        await readForDecision(pull, async () => undefined);
        outcome = await this.#write(evaluation, attempt, evidence);
      }
      if (outcome.status === "refused") return outcome;

      this.#unsure.set(undefined);
      if (outcome.status === "merged") mergedOnto = evaluation.pull.baseSha;
      this.#record.answered();
      return outcome;
    };

    try {
      return await decide(mergeInTurn);
    } finally {
      if (!this.#unsure.get()) await repository.mergeLease.release(baseRef, number, mergedOnto);
    }
  }

  /** A branch built on a held pull request would land that one's commits, without its hold. */
  async #inheritedObjections({ repo, number: own, baseRef, commits }: Snapshot): Promise<Reason[]> {
    const { env } = this.#services.pull;
    const shas = commits.map(({ sha }) => sha);
    const contained = await repositoryOf(env, repo).routes.withHeadAmong(baseRef, shas);

    const reasons = contained
      .filter((number) => number !== own)
      .map(async (number): Promise<Reason | false> => {
        const objections = await pullRequestOf(env, { repo, number }).merging.objections({ repo, number });
        const detail = `it contains the commits of #${number}, which may not be merged: ${list(objections)}`;
        return objections.length > 0 && { code: "contains-held", detail };
      });
    return given(await Promise.all(reasons));
  }

  async #takeTurn(baseRef: string): Promise<void> {
    const { env, ref } = this.#services.pull;
    if (await repositoryOf(env, ref.repo).mergeLease.take(baseRef, ref.number)) return;

    throw new Problem("outage", `Other pull requests are being merged into ${quote(baseRef)}. Try again in a moment.`);
  }

  async #returnTurn(): Promise<void> {
    const { env, ref } = this.#services.pull;
    const sent = this.#unsure.get();
    if (!sent) return;

    await repositoryOf(env, ref.repo).mergeLease.release(sent.baseRef, ref.number, sent.baseSha);
    this.#unsure.set(undefined);
  }

  #hasUnreadHint(): boolean {
    const { pull } = this.#services;

    return pull.evaluation().stale || pull.reader.warningDueAt !== undefined;
  }

  /** What the other objects hold against the merge by now. They are asked side by side, so no answer grows old. */
  async #objectionsElsewhere({ pull: judged }: Evaluation, { agent }: Attempt): Promise<Reason[]> {
    const { env, ref } = this.#services.pull;
    const [hasTurn, freeze, caller] = await Promise.all([
      repositoryOf(env, ref.repo).mergeLease.confirm(judged.baseRef, judged.number, judged.baseSha),
      installationOf(env, ref.repo).freezes.of(ref.repo),
      accountOf(env, agent).agents.get(agent.name),
    ]);

    return given([!hasTurn && changing, freeze && frozen(freeze), !caller?.scopes.includes("merge") && withdrawn]);
  }

  #objectionsHere(judged: Evaluation, { method, isStillWanted }: Attempt): Reason[] {
    if (isStillWanted?.() === false) return [withdrawn];

    // A claim or a hold waits for no turn and changes nothing on GitHub, so only the rails show it.
    const evaluation = this.#services.pull.evaluation();
    const same = situationOf(evaluation) === situationOf(judged) && refusals(evaluation, { method }).length === 0;
    return same && !this.#hasUnreadHint() ? [] : [changing];
  }

  async #write(evaluation: Evaluation, attempt: Attempt, evidence: string[]): Promise<Outcome> {
    const { env, reader } = this.#services.pull;
    const { agent, path } = attempt;
    const { headSha, hasQueue, baseRef, baseSha } = evaluation.pull;
    const method = methodOf({ ...evaluation, request: { method: attempt.method } });
    let objections: Reason[] = [];
    let sent = false;

    const github = sendingThrough(githubAs(env, agent), async (request) => {
      const elsewhere = await this.#objectionsElsewhere(evaluation, attempt);

      // Nothing is awaited from here on, so a stop either comes before this check or finds the merge on record.
      objections = elsewhere.length > 0 ? elsewhere : this.#objectionsHere(evaluation, attempt);
      if (objections.length > 0) throw new Error("The merge was called off.");

      sent = true;
      this.#unsure.set({ baseRef, baseSha });
      this.#record.intend({ agent, path, sha: headSha, method: hasQueue ? "queue" : (method ?? "merge"), evidence });
      return request();
    });

    const request = hasQueue ? enqueue(github, evaluation.pull) : merge(github, evaluation.pull, method);
    const answer = await request.catch((error: unknown) => {
      if (!sent && objections.length === 0) throw error;
      return undefined;
    });
    if (!answer && objections.length === 0) return this.#readBack();

    if (answer?.status === "enqueued") {
      reader.apply((snapshot) => ({ ...snapshot, inQueue: snapshot.state === "open" }));
      return { status: "enqueued", reasons: [], headSha };
    }
    if (answer?.status === "merged") {
      const by = { login: agent.login, id: agent.userId, bot: false };
      reader.apply((snapshot) => ({ ...snapshot, state: "merged", merge: { sha: answer.sha, by } }));
      return { status: "merged", reasons: [], headSha, mergeSha: answer.sha };
    }

    if (sent) this.#record.abandon();
    this.#unsure.set(undefined);
    if (!answer) return { status: "refused", reasons: objections };

    const code = answer.cause === "base-moved" ? changing.code : answer.cause;
    return { status: "blocked", reasons: [{ code, detail: answer.message }], headSha };
  }

  /** A merge is never sent again: only a new decision, on a new read, can lead to another. */
  async #readBack(): Promise<Outcome> {
    const { pull } = this.#services;

    for (const wait of LOOKS) {
      await scheduler.wait(wait);
      await unless(["outage", "rate-limited"], pull.reader.read());

      const done = this.#record.result();
      if (done) return done;
    }

    throw new Problem(
      "outage",
      "GitHub did not confirm the merge, and does not show it. Repeat the call to judge it afresh.",
    );
  }
}
