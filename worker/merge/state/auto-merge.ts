import { type Agent, agentName, permits, sameAgent } from "../../core/agent.ts";
import type { Evaluation } from "../../core/evaluation.ts";
import { hasLabel } from "../../core/label.ts";
import { Problem, unless } from "../../core/problem.ts";
import type { Reason } from "../../core/reason.ts";
import type { ReasonCode } from "../../core/reason-codes.ts";
import { pullName } from "../../core/reference.ts";
import { accountOf, githubAsApp } from "../../durable/env.ts";
import type { PullModule } from "../../durable/pull-request/pull.ts";
import type { Services } from "../../durable/pull-request/services.ts";
import type { Cell } from "../../durable/store.ts";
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
const JUDGED_AGAIN: ReasonCode[] = ["changing", "ci-grace", "github-rate-limited", "frozen", "withdrawn"];

/** Merges for a monitor that asked for it, once the pull request is ready and the gate agrees. */
export class AutoMerge implements PullModule {
  readonly #services: Services;
  readonly #merger: Merger;
  readonly #record: MergeRecord;
  readonly #armed: Cell<AutoMergeRequest | undefined>;
  readonly #due: Cell<boolean>;

  constructor(services: Services, merger: Merger, record: MergeRecord) {
    const { store, scheduler } = services.pull.objectContext;
    this.#services = services;
    this.#merger = merger;
    this.#record = record;
    this.#armed = services.pull.records.armed;
    this.#due = store.cell("auto-merge-due", false);

    scheduler.add({
      name: "auto-merge",
      dueAt: () => (this.#due.get() ? 0 : undefined),
      run: () => services.pull.lock.run(() => this.#act()),
    });
    services.pull.join(this);
  }

  get armedBy(): Agent | undefined {
    return this.#armed.get()?.agent;
  }

  /** Call this only while holding the turn. Gives the reasons why it cannot be armed. */
  async arm(agent: Agent): Promise<Reason[]> {
    const { pull, label, timeline } = this.#services;
    await pull.reader.read({ freshContext: true });

    const evaluation = pull.evaluation();
    if (!evaluation.policy.autoMerge) return [notAllowed];

    const other = this.armedBy;
    if (other && !sameAgent(other, agent)) {
      return [{ code: "already-armed", detail: `${agentName(other)} has already asked to merge it once it is ready` }];
    }

    // Whatever made it ready before, such as a label added by hand, has to be earned again.
    if (evaluation.override?.kind === "accepted") pull.records.mark.set(undefined);
    if (hasLabel(evaluation, evaluation.policy.readyLabel)) await label.write({ remove: evaluation.policy.readyLabel });

    this.#armed.set({ agent, headSha: evaluation.pull.headSha, baseRef: evaluation.pull.baseRef });
    timeline.add({ kind: "auto-merge-armed", by: agentName(agent), detail: "Asked to merge it once it is ready" });
    pull.reconcile();
    return [];
  }

  disarm(agent: Agent): void {
    if (sameAgent(this.armedBy, agent)) this.#end();
  }

  reconcile(evaluation: Evaluation): number | undefined {
    const armed = this.#armed.get();
    const move = armed && nextMove(armed, evaluation, this.#record.ejectedSha);
    this.#due.set(move?.kind === "check-pusher" || move?.kind === "try");

    if (move?.kind === "end") this.#end();
    if (move?.kind === "disarm") this.#disarmFor(move.why);
    if (move?.kind === "refuse") this.#refuse(evaluation, move.reasons);

    return move?.kind === "wait" ? graceEnd(evaluation) : undefined;
  }

  async #act(): Promise<void> {
    const { pull } = this.#services;
    const armed = this.#armed.get();
    const move = armed && nextMove(armed, pull.evaluation(), this.#record.ejectedSha);

    if (armed && move?.kind === "check-pusher") await this.#checkPusher(armed);
    if (armed && move?.kind === "try") await this.#merger.inTurn((merge) => this.#try(armed, merge));
    pull.reconcile();
  }

  async #checkPusher(armed: AutoMergeRequest): Promise<void> {
    const { env, ref } = this.#services.pull;
    const { pull } = this.#services.pull.evaluation();

    let verdict: ReturnType<typeof pushedBy> = "unknown";
    for (const wait of LOOKS) {
      if (verdict !== "unknown") break;
      await scheduler.wait(wait);
      verdict = pushedBy(armed, pull.headSha, await readPushes(githubAsApp(env, ref.repo), pull));
    }

    if (!this.#armed.get()) return;
    if (verdict === "own") this.#armed.set({ ...armed, headSha: pull.headSha });
    else this.#disarmFor(verdict === "other" ? "someone else pushed" : "GitHub does not say who pushed");
  }

  async #try({ agent }: AutoMergeRequest, merge: Merge): Promise<void> {
    const { pull } = this.#services;
    const [evaluation, files] = await readForDecision(pull, () =>
      listFiles(githubAsApp(pull.env, pull.ref.repo), pull.ref),
    );
    if (!(await this.#mayStillMerge(agent))) return this.#disarmFor("this agent no longer has the right to merge");

    const armed = this.#armed.get();
    if (!armed || needsRereading(evaluation) || nextMove(armed, evaluation, this.#record.ejectedSha).kind !== "try")
      return;

    const { status, reasons } = await merge(evaluation, {
      agent,
      path: "auto-merge",
      reasons: autoMergeRefusals(evaluation.pull, files),
      isStillWanted: () => sameAgent(this.armedBy, agent),
    });
    const passing = reasons.every(({ code }) => JUDGED_AGAIN.includes(code));
    if (status === "merged" || status === "enqueued" || !this.#armed.get()) return;
    if (passing) throw new Problem("outage", reasons.map(({ detail }) => detail).join("; "));

    this.#refuse(evaluation, reasons);
    const refused = this.#armed.get();
    if (refused) this.#armed.set({ ...refused, refusedIn: situationOf(evaluation) });
  }

  async #mayStillMerge(agent: Agent): Promise<boolean> {
    const { env, ref } = this.#services.pull;
    const account = accountOf(env, agent);
    const [caller, access] = await Promise.all([
      account.agents.get(agent.name),
      unless(["unauthorized"], account.access.checkRef(agent.name, ref.repo, "merge")),
    ]);

    return Boolean(caller?.scopes.includes("merge") && access && permits(access.permission, "push"));
  }

  #refuse({ pull }: Evaluation, reasons: Reason[]): void {
    const armed = this.#armed.get();
    const keys = reasons.map(({ code }) => `${pull.headSha} ${code}`);
    if (!armed || keys.every((key) => armed.reported?.includes(key))) return;

    const earlier = armed.reported?.filter((key) => key.startsWith(pull.headSha)) ?? [];
    this.#armed.set({ ...armed, reported: [...new Set([...earlier, ...keys])] });
    this.#tell(armed.agent, `was not merged automatically: ${reasons.map(({ detail }) => detail).join("; ")}.`);
  }

  #end(): void {
    this.#armed.set(undefined);
    this.#record.withdraw();
  }

  #disarmFor(why: string): void {
    const armed = this.#armed.get();
    this.#end();

    if (armed) this.#tell(armed.agent, `will not be merged automatically any more: ${why}. The monitor goes on.`);
  }

  #tell(agent: Agent, what: string): void {
    const { pull, notifier, timeline } = this.#services;

    timeline.add({ kind: "auto-merge-refused", by: agentName(agent), detail: `It ${what}` });
    notifier.report(agent, `[PR Monitor] ${pullName(pull.ref)} ${what}`);
  }
}
