import type { Tool } from "../tool.ts";

export const githubTools: Tool[] = [];
