import type { Agent } from "../../core/agent.ts";
import { agentName } from "../../core/agent.ts";
import type { View } from "../../core/evaluation.ts";
import type { MergeMethod } from "../../core/policy.ts";
import type { Reason } from "../../core/reason.ts";
import type { Parts } from "../../durable/pull-request/services.ts";
import { open } from "../rules/gate/holds.ts";
import { given } from "../rules/gate/index.ts";
import { method } from "../rules/gate/method.ts";
import { proposalText } from "../rules/gate/proposal.ts";
import type { SizeLimits } from "../rules/trivial/index.ts";
import type { Result } from "./decision.ts";

/** What a caller asks of `pr_expedite` or `pr_approve_dep_upgrade`. */
export interface Ask extends Partial<SizeLimits> {
  agent: Agent;
  auto: boolean;
  mergeMethod?: MergeMethod;
}

/** The result for a pull request that is closed or a draft. */
export function outOfPlay(view: View): Result | undefined {
  const reasons = given(open.refuse({ ...view, request: {} }));

  return reasons.length > 0 ? { status: "not-eligible", reasons, headSha: view.pull.headSha } : undefined;
}

/** Keeps the one comment that says what would happen. `what` reads on from "this would be merged by squash". */
export async function propose(parts: Parts, view: View, ask: Ask, what: string, reasons: Reason[]): Promise<Result> {
  const { headSha } = view.pull;
  const how = method.evidence({ ...view, request: { method: ask.mergeMethod } });
  const text = proposalText(`merged ${how} ${what}`, headSha, reasons);

  const { entry, changed } = await parts.writes.keep(ask.agent, "proposal", text);
  if (changed) parts.timeline.add({ kind: "proposed", by: agentName(ask.agent), detail: "Proposed a merge" });

  return { status: changed ? "proposed" : "already-proposed", reasons, headSha, url: entry.url };
}
