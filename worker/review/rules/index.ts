export { reviewBody } from "./body.ts";
export { historyOf, type PastRound } from "./history.ts";
export { whyOwnWork } from "./own-work.ts";
export type { ReviewRecords } from "./records.ts";
export { REVIEW_LABEL } from "./requests.ts";
