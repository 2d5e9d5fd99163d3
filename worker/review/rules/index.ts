export { whyOwnWork } from "./own-work.ts";
export type { ReviewRecords } from "./records.ts";
export { REVIEW_LABEL } from "./requests.ts";
export { historyOf, type PastRound } from "./rounds.ts";
export { reviewBody } from "./wording.ts";
