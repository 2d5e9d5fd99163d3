export { isHoldLabel, isHoldTitle } from "./gate/hold-marks.ts";
export { holds } from "./gate/holds.ts";
export { inspect, type MergeCheckResult, needsRereading, refusals } from "./gate/index.ts";
export { allowedMethods, methodOf } from "./gate/method.ts";
export { notABotsOwn, oversize, tighten, UPGRADE_CAPS, unlisted } from "./gate/paths.ts";
export { feedback, reviews } from "./gate/people.ts";
export { inert } from "./gate/proposal.ts";
