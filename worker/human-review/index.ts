import type { Tool } from "../api/tool.ts";
import { openCode } from "./tools/open-code.ts";
import { openCodeDiff, openCodeDiffStory } from "./tools/open-code-diff.ts";
import { submitPrReview } from "./tools/submit-pr-review.ts";

export const humanTools: Tool[] = [openCodeDiff, openCodeDiffStory, openCode, submitPrReview];
