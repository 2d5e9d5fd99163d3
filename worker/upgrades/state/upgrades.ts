import { RpcTarget } from "cloudflare:workers";
import { type Agent, agentName } from "../../core/agent.ts";
import { authoredBy } from "../../core/authorship.ts";
import { dependencyBot } from "../../core/bots.ts";
import type { Evaluation } from "../../core/evaluation.ts";
import { isProblem } from "../../core/problem.ts";
import { given, type Reason } from "../../core/reason.ts";
import type { PullRef } from "../../core/reference.ts";
import { approvalsOf } from "../../core/snapshot.ts";
import { withReview } from "../../core/snapshot-edits.ts";
import { list, quote } from "../../core/text.ts";
import type { StepLimit } from "../../core/upgrade-policy.ts";
import { githubAsApp } from "../../durable/env.ts";
import type { LockToken } from "../../durable/lock.ts";
import type { Services } from "../../durable/pull-request/services.ts";
import { readAlerts } from "../../github/alerts.ts";
import { withWriteId } from "../../github/entries.ts";
import { approve } from "../../github/reviews.ts";
import {
  type Ask,
  type Merge,
  type Merging,
  outOfPlay,
  propose,
  type Result,
  readForDecision,
} from "../../merge/index.ts";
import { inert, oversize, refusals, tighten, unlisted } from "../../merge/rules/index.ts";
import { alertRefusals } from "../rules/alerts.ts";
import { type StepLimits, stepRefusals, turnsOnManifests } from "../rules/allowed-steps.ts";
import type { Step } from "../rules/step.ts";
import { type ListedSteps, listSteps } from "../rules/step-list.ts";
import { authorRefusals, UPGRADE_CAPS } from "../rules/upgrade.ts";
import type { UpgradeAnalysis } from "./upgrade-analysis.ts";

export interface UpgradeAsk extends Ask {
  botAllowlist?: string[];
  maxStep?: StepLimit;
}

interface Judged {
  evaluation: Evaluation;
  /** Why it is not an upgrade that we take at all. */
  ineligible: Reason[];
  /** What this path holds against it for now. */
  reasons: Reason[];
  steps: Step[];
  summary: string;
  containsBase?: boolean;
}

async function judgeAfresh({ env, pull }: Services, analysis: UpgradeAnalysis, ask: UpgradeAsk): Promise<Judged> {
  const limitsOf = ({ policy }: Evaluation): StepLimits => ({ ...policy.upgrades, maxStep: ask.maxStep });
  const [evaluation, gathered] = await readForDecision(pull, async (expected) => {
    if (!dependencyBot(expected.author)) return undefined;

    const assumed = limitsOf(pull.evaluation());
    const alerts = readAlerts(githubAsApp(env, expected.repo), expected.repo);
    return Promise.all([analysis.of(expected, assumed), alerts, assumed]);
  });

  const foreign = [...(outOfPlay(evaluation)?.reasons ?? []), ...authorRefusals(evaluation.pull, ask.botAllowlist)];
  if (!gathered) return { evaluation, ineligible: foreign, reasons: [], steps: [], summary: "" };

  // The same read may have brought a policy that asks for a closer look.
  const [expected, alerts, assumed] = gathered;
  const limits = limitsOf(evaluation);
  const analysed =
    turnsOnManifests(limits) === turnsOnManifests(assumed) ? expected : await analysis.of(evaluation.pull, limits);
  const { files, steps, changes, committedAt, containsBase } = analysed;

  const { headSha, headSeenAt, reviews } = evaluation.pull;
  const dismissed = reviews.some(
    (review) => review.state === "dismissed" && review.sha === headSha && authoredBy(evaluation.authorship, review),
  );
  const named = steps
    .filter(({ indirect }) => !indirect)
    .map(({ name, from, to }) => `${quote(name)} from ${quote(from)} to ${quote(to)}`);

  return {
    evaluation,
    ineligible: [...foreign, ...stepRefusals(steps, limits), ...analysed.reasons],
    reasons: given([
      ...oversize(evaluation.pull, files, tighten(UPGRADE_CAPS, ask)),
      ...unlisted(evaluation.pull, files),
      ...alertRefusals({ changes, alerts, pushedAt: Math.min(committedAt, headSeenAt) }),
      dismissed && { code: "approval-dismissed", detail: "a person dismissed an agent's approval of this head" },
    ]),
    steps,
    summary: `an upgrade of ${list(named)}`,
    containsBase,
  };
}

async function approveOnce(
  held: LockToken,
  { writes, timeline }: Services,
  { evaluation, summary }: Judged,
  agent: Agent,
): Promise<void> {
  const body = `Approved by the agent \`${agentName(agent)}\` as ${inert(summary)}. Nothing else in the manifests differs.`;

  await writes.post(held, {
    agent,
    purpose: { kind: "review", verdict: "approved", asks: false },
    content: ["upgrade approval", evaluation.pull.headSha],
    once: true,
    send: (github, writeId) => approve(github, evaluation.pull, withWriteId(body, writeId)),
    edit: withReview,
  });
  timeline.add({ kind: "upgrade-approved", by: agentName(agent), detail: "Approved the upgrade" });
}

/** Approves and merges a bot's upgrade where it is given `merge` and the gate agrees, and otherwise proposes. */
async function approveUpgrade(
  held: LockToken,
  services: Services,
  analysis: UpgradeAnalysis,
  ask: UpgradeAsk,
  merge?: Merge,
): Promise<Result & ListedSteps> {
  const { agent, mergeMethod: method } = ask;
  let judged = await judgeAfresh(services, analysis, ask);
  const { headSha } = judged.evaluation.pull;
  const listed = listSteps(judged.steps);
  if (judged.ineligible.length > 0) return { status: "not-eligible", reasons: judged.ineligible, headSha, ...listed };

  const approved = approvalsOf(judged.evaluation.pull).some(({ author }) => author.id === agent.userId);
  const obstacles = [...judged.reasons, ...refusals(judged.evaluation, { method, approving: agent.userId })];
  if (!merge || (obstacles.length > 0 && !approved)) {
    const what = `as ${judged.summary}, after an approval`;
    return { ...(await propose(held, services, judged.evaluation, ask, what, obstacles)), ...listed };
  }

  if (!approved) {
    try {
      await approveOnce(held, services, judged, agent);
    } catch (error) {
      if (!isProblem(error, "refused", "forbidden")) throw error;
      return { status: "blocked", reasons: [{ code: `github-${error.kind}`, detail: error.message }], headSha };
    }
    judged = await judgeAfresh(services, analysis, ask);
  }

  const moved: Reason | false = judged.evaluation.pull.headSha !== headSha && {
    code: "head-moved",
    detail: "the head moved after the approval",
  };
  const reasons = given([moved, ...judged.ineligible, ...judged.reasons]);
  const result = await merge(judged.evaluation, {
    agent,
    path: "upgrade",
    method,
    reasons,
    containsBase: judged.containsBase,
  });

  return { ...result, status: result.status === "refused" ? "approved" : result.status, headSha };
}

/** Takes a bot's pull request through the gate. */
export class Upgrades extends RpcTarget {
  readonly #services: Services;
  readonly #merging: Merging;
  readonly #analysis: UpgradeAnalysis;

  constructor(services: Services, merging: Merging, analysis: UpgradeAnalysis) {
    super();
    this.#services = services;
    this.#merging = merging;
    this.#analysis = analysis;
  }

  async approve(ref: PullRef, ask: UpgradeAsk): Promise<Result> {
    const result = await this.#merging.decide(ref, ask, (held, merge) =>
      approveUpgrade(held, this.#services, this.#analysis, ask, merge),
    );

    return result.status === "merged" ? { ...result, status: "approved-and-merged" } : result;
  }
}
