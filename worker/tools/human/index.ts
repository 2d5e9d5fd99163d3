import type { Tool } from "../tool.ts";
import { openCode } from "./open-code.ts";
import { openCodeDiff, openCodeDiffStory } from "./open-code-diff.ts";
import { submitPrReview } from "./submit-pr-review.ts";

export const humanTools: Tool[] = [openCodeDiff, openCodeDiffStory, openCode, submitPrReview];
