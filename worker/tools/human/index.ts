import type { Tool } from "../tool.ts";

export const humanTools: Tool[] = [];
