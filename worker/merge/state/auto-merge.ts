import { type Agent, agentName, permits, sameAgent } from "../../core/agent.ts";
import type { Evaluation } from "../../core/evaluation.ts";
import { hasLabel } from "../../core/label.ts";
import { Problem, unless } from "../../core/problem.ts";
import type { Reason } from "../../core/reason.ts";
import type { ReasonCode } from "../../core/reason-codes.ts";
import { accountOf, githubAsApp } from "../../durable/env.ts";
import type { LockToken } from "../../durable/lock.ts";
import type { Services } from "../../durable/pull-request/services.ts";
import { readPushes } from "../../github/branches.ts";
import { listFiles } from "../../github/changed-files.ts";
import { type AutoMergeRequest, autoMergeRefusals, nextMove, notAllowed, pushedBy } from "../rules/gate/auto-merge.ts";
import { graceEnd } from "../rules/gate/checks.ts";
import { situationOf } from "../rules/gate/facts.ts";
import { needsRereading } from "../rules/gate/index.ts";
import { readForDecision } from "./decision.ts";
import type { MergeRecord } from "./merge-record.ts";
import type { Merge, Merger } from "./merger.ts";

/** How long to wait before each look for a push in GitHub's activity log. */
const LOOKS = [0, 1000, 3000];
/** Refusals that the next attempt's own read will either lift or explain. */
const TRANSIENT: ReasonCode[] = ["changing", "ci-grace", "github-rate-limited", "frozen", "withdrawn"];

/** Merges for a monitor that asked for it, once the pull request is ready and the gate agrees. */
export class AutoMerge {
  readonly #services: Services;
  readonly #merger: Merger;
  readonly #record: MergeRecord;

  constructor(services: Services, merger: Merger, record: MergeRecord) {
    const { state, scheduler } = services;
    this.#services = services;
    this.#merger = merger;
    this.#record = record;

    scheduler.add({
      name: "auto-merge",
      dueAt: () => (state.autoMergeDue.get() ? 0 : undefined),
      run: () => services.pull.lock.run(() => this.#act()),
    });
  }

  /** Turns auto-merge on or off for an agent that has a monitor here. Gives the reasons why that was not possible. */
  async set(agent: Agent, wanted: boolean): Promise<Reason[]> {
    if (wanted) return this.#services.pull.lock.run((held) => this.#enable(held, agent));

    if (sameAgent(this.#enabledBy, agent)) this.#end();
    return this.#record.pastStopping(agent);
  }

  get #enabledBy(): Agent | undefined {
    return this.#services.state.autoMerge.get()?.agent;
  }

  async #enable(held: LockToken, agent: Agent): Promise<Reason[]> {
    const { state, pull, label, overrides, timeline } = this.#services;
    await pull.reader.read({ freshContext: true });

    const evaluation = pull.evaluation();
    if (!evaluation.policy.autoMerge) return [notAllowed];

    const other = this.#enabledBy;
    if (other && !sameAgent(other, agent)) {
      return [{ code: "already-armed", detail: `${agentName(other)} has already asked to merge it once it is ready` }];
    }

    // Whatever made it ready before, such as a label added by hand, has to be earned again.
    overrides.dropAcceptance();
    if (hasLabel(evaluation, evaluation.policy.readyLabel))
      await label.write(held, { remove: evaluation.policy.readyLabel });

    state.autoMerge.set({ agent, headSha: evaluation.pull.headSha, baseRef: evaluation.pull.baseRef });
    timeline.add({ kind: "auto-merge-armed", by: agentName(agent), detail: "Asked to merge it once it is ready" });
    pull.reconcile();
    return [];
  }

  reconcile(evaluation: Evaluation): number | undefined {
    const { state } = this.#services;
    const request = state.autoMerge.get();
    const move = request && nextMove(request, evaluation, this.#record.ejectedSha);
    state.autoMergeDue.set(move?.kind === "check-pusher" || move?.kind === "try");

    if (move?.kind === "end") this.#end();
    if (move?.kind === "disarm") this.#disable(move.why);
    if (move?.kind === "refuse") this.#refuse(evaluation, move.reasons);

    return move?.kind === "wait" ? graceEnd(evaluation) : undefined;
  }

  async #act(): Promise<void> {
    const { state, pull } = this.#services;
    const request = state.autoMerge.get();
    const move = request && nextMove(request, pull.evaluation(), this.#record.ejectedSha);

    if (request && move?.kind === "check-pusher") await this.#checkPusher(request);
    if (request && move?.kind === "try") await this.#merger.inTurn((merge) => this.#try(request, merge));
    pull.reconcile();
  }

  async #checkPusher(request: AutoMergeRequest): Promise<void> {
    const { env, state } = this.#services;
    const { ref } = this.#services.pull;
    const { pull } = this.#services.pull.evaluation();

    let verdict: ReturnType<typeof pushedBy> = "unknown";
    for (const wait of LOOKS) {
      if (verdict !== "unknown") break;
      await scheduler.wait(wait);
      verdict = pushedBy(request, pull.headSha, await readPushes(githubAsApp(env, ref.repo), pull));
    }

    if (!state.autoMerge.get()) return;
    if (verdict === "own") state.autoMerge.set({ ...request, headSha: pull.headSha });
    else this.#disable(verdict === "other" ? "someone else pushed" : "GitHub does not say who pushed");
  }

  async #try({ agent }: AutoMergeRequest, merge: Merge): Promise<void> {
    const { env, state, pull } = this.#services;
    const [evaluation, files] = await readForDecision(pull, () => listFiles(githubAsApp(env, pull.ref.repo), pull.ref));
    if (!(await this.#mayStillMerge(agent))) return this.#disable("this agent no longer has the right to merge");

    const request = state.autoMerge.get();
    if (!request || needsRereading(evaluation) || nextMove(request, evaluation, this.#record.ejectedSha).kind !== "try")
      return;

    const { status, reasons } = await merge(evaluation, {
      agent,
      path: "auto-merge",
      reasons: autoMergeRefusals(evaluation.pull, files),
      isStillWanted: () => sameAgent(this.#enabledBy, agent),
    });
    const transient = reasons.every(({ code }) => TRANSIENT.includes(code));
    if (status === "merged" || status === "enqueued" || !state.autoMerge.get()) return;
    if (transient) throw new Problem("outage", reasons.map(({ detail }) => detail).join("; "));

    this.#refuse(evaluation, reasons);
    const refused = state.autoMerge.get();
    if (refused) state.autoMerge.set({ ...refused, refusedIn: situationOf(evaluation) });
  }

  async #mayStillMerge(agent: Agent): Promise<boolean> {
    const { env, pull } = this.#services;
    const account = accountOf(env, agent);
    const [caller, access] = await Promise.all([
      account.agents.get(agent.name),
      unless(["unauthorized"], account.access.checkRef(agent.name, pull.ref.repo, "merge")),
    ]);

    return Boolean(caller?.scopes.includes("merge") && access && permits(access.permission, "push"));
  }

  #refuse({ pull }: Evaluation, reasons: Reason[]): void {
    const { state } = this.#services;
    const request = state.autoMerge.get();
    const keys = reasons.map(({ code }) => `${pull.headSha} ${code}`);
    if (!request || keys.every((key) => request.reported?.includes(key))) return;

    const earlier = request.reported?.filter((key) => key.startsWith(pull.headSha)) ?? [];
    state.autoMerge.set({ ...request, reported: [...new Set([...earlier, ...keys])] });
    this.#tell(request.agent, `was not merged automatically: ${reasons.map(({ detail }) => detail).join("; ")}.`);
  }

  #end(): void {
    this.#services.state.autoMerge.set(undefined);
    this.#record.withdraw();
  }

  #disable(why: string): void {
    const request = this.#services.state.autoMerge.get();
    this.#end();

    if (request) this.#tell(request.agent, `will not be merged automatically any more: ${why}. The monitor goes on.`);
  }

  #tell(agent: Agent, what: string): void {
    const { notifier, timeline } = this.#services;

    timeline.add({ kind: "auto-merge-refused", by: agentName(agent), detail: `It ${what}` });
    notifier.report(agent, { type: "monitor", detail: what });
  }
}
