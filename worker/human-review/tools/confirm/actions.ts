import { githubActions } from "../../../toolsets/tools/confirmed/index.ts";
import { postOwnReview } from "../own-review.ts";
import type { Action } from "./action.ts";

export const actions: readonly Action[] = [postOwnReview, ...githubActions];
