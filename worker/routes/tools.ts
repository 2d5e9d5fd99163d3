import type { Tool } from "../api/tool.ts";
import { humanTools } from "../human-review/index.ts";
import { mergeTools } from "../merge/index.ts";
import { monitorTools } from "../monitor/index.ts";
import { reviewTools } from "../review/index.ts";
import { githubTools } from "../toolsets/index.ts";

export const tools: readonly Tool[] = [...monitorTools, ...reviewTools, ...mergeTools, ...humanTools, ...githubTools];
