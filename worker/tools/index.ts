import { githubTools } from "./github/index.ts";
import { humanTools } from "./human/index.ts";
import { mergeTools } from "./merge/index.ts";
import { monitorTools } from "./monitor/index.ts";
import { reviewTools } from "./review/index.ts";
import type { Tool } from "./tool.ts";

export const tools: readonly Tool[] = [...monitorTools, ...reviewTools, ...mergeTools, ...humanTools, ...githubTools];
