import type { Tool } from "../tool.ts";

export const mergeTools: Tool[] = [];
