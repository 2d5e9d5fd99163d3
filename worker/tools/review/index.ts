import type { Tool } from "../tool.ts";
import { labelsBootstrap } from "./labels-bootstrap.ts";
import { prCreateFollowup } from "./pr-create-followup.ts";
import { prRequestReview } from "./pr-request-review.ts";
import { prSelfReview } from "./pr-self-review.ts";
import { prWatch } from "./pr-watch.ts";
import { reviewClaim } from "./review-claim.ts";
import { reviewComplete } from "./review-complete.ts";
import { reviewCreate } from "./review-create.ts";
import { reviewEnrich } from "./review-enrich.ts";
import { reviewList } from "./review-list.ts";

export const reviewTools: Tool[] = [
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
];
