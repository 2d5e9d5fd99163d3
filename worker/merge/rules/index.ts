export { allowedMethods, methodOf } from "./gate/branch.ts";
export { isHoldLabel, isHoldTitle } from "./gate/hold-names.ts";
export { holds } from "./gate/holds.ts";
export { inspect, type MergeCheckResult, needsRereading, refusals } from "./gate/index.ts";
export { feedback, reviews } from "./gate/people.ts";
export { inert } from "./gate/proposal.ts";
export { afterMerging } from "./next-steps.ts";
export type { BatchView, MemberView, QueueView } from "./queue/view.ts";
export { oversize, type SizeLimits, tighten, unlisted } from "./size.ts";
