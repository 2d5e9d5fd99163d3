import type { Context } from "../../../core/context.ts";
import type { MergeMethod } from "../../../core/policy.ts";
import { list } from "../../../core/text.ts";
import type { GateFacts, MergeCheck } from "./facts.ts";

export function allowedMethods({ methods, rules }: Context): MergeMethod[] {
  return methods
    .filter((method) => rules.methods?.includes(method) ?? true)
    .filter((method) => !(rules.linearHistory && method === "merge") && !(rules.signedCommits && method === "rebase"));
}

/** The argument, then the policy, then what the repository allows. */
export function methodOf(facts: GateFacts): MergeMethod | undefined {
  return facts.request.method ?? facts.policy.mergeMethod ?? allowedMethods(facts.context)[0];
}

export const method: MergeCheck = {
  name: "Merge method",
  refuse(facts) {
    const [chosen, allowed] = [methodOf(facts), allowedMethods(facts.context)];
    if (facts.pull.hasQueue || (chosen && allowed.includes(chosen))) return [];

    const detail = `${chosen ? `${chosen} is not allowed here` : "no merge method is allowed here"}; allowed: ${list(allowed) || "none"}`;
    return [{ code: "merge-method", detail }];
  },
  evidence: (facts) => (facts.pull.hasQueue ? "through the merge queue" : `by ${methodOf(facts) ?? "no method"}`),
};
