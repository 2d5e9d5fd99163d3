import type { Action } from "../../../human-review/tools/confirm/action.ts";
import { rerunConfirmed, runConfirmed } from "./builds.ts";
import { editConfirmed } from "./edit.ts";
import { mergeConfirmed } from "./merge.ts";
import { resolveConfirmed } from "./resolve.ts";

export const githubActions: Action[] = [mergeConfirmed, editConfirmed, resolveConfirmed, runConfirmed, rerunConfirmed];
