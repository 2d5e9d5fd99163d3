import type { Action } from "../../human/confirm/action.ts";

export const githubActions: Action[] = [];
