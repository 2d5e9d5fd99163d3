import { githubActions } from "../../github/confirmed/index.ts";
import type { Action } from "./action.ts";

export const actions: readonly Action[] = [...githubActions];
