import type { Feature } from "../api/feature.ts";
import type { Action } from "../human-review/index.ts";
import { rerunConfirmed, runConfirmed } from "./tools/build/controls.ts";
import { githubBuild } from "./tools/build/index.ts";
import { editConfirmed } from "./tools/edit.ts";
import { githubIssue } from "./tools/issue.ts";
import { mergeConfirmed } from "./tools/pull/decisions.ts";
import { githubPull } from "./tools/pull/index.ts";
import { resolveConfirmed } from "./tools/pull/resolve.ts";
import { githubWatch } from "./tools/watch.ts";

export const githubActions: Action[] = [mergeConfirmed, editConfirmed, resolveConfirmed, runConfirmed, rerunConfirmed];

export const toolsets: Feature = { tools: [githubIssue, githubPull, githubBuild, githubWatch] };

export { rerunPull } from "./tools/build/controls.ts";
export { resolveThreads } from "./tools/pull/resolve.ts";
