import type { Feature } from "../api/feature.ts";
import { labelsBootstrap } from "./tools/labels-bootstrap.ts";
import { prCreateFollowup } from "./tools/pr-create-followup.ts";
import { prRequestReview } from "./tools/pr-request-review.ts";
import { prSelfReview } from "./tools/pr-self-review.ts";
import { prWatch } from "./tools/pr-watch.ts";
import { reviewClaim } from "./tools/review-claim.ts";
import { reviewComplete } from "./tools/review-complete.ts";
import { reviewCreate } from "./tools/review-create.ts";
import { reviewEnrich } from "./tools/review-enrich.ts";
import { reviewList } from "./tools/review-list.ts";

export const review: Feature = {
  tools: [
    labelsBootstrap,
    prSelfReview,
    reviewCreate,
    prRequestReview,
    reviewList,
    reviewClaim,
    reviewComplete,
    reviewEnrich,
    prCreateFollowup,
    prWatch,
  ],
};

export { readBranchHistory } from "./state/branch-history.ts";
export type { Ruling } from "./state/decisions.ts";
export { CATCH_UP } from "./state/review-queue.ts";
export type { ReviewState } from "./state/review-state.ts";
export type { Reviews } from "./state/reviews.ts";
export type { SameChange } from "./state/same-change.ts";
