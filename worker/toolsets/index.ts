import type { Feature } from "../api/feature.ts";
import type { Action } from "../human-review/index.ts";
import { githubBuild } from "./tools/build/index.ts";
import { rerunConfirmed, runConfirmed } from "./tools/confirmed/builds.ts";
import { editConfirmed } from "./tools/confirmed/edit.ts";
import { mergeConfirmed } from "./tools/confirmed/merge.ts";
import { resolveConfirmed } from "./tools/confirmed/resolve.ts";
import { githubIssue } from "./tools/issue.ts";
import { githubPull } from "./tools/pull/index.ts";
import { githubWatch } from "./tools/watch.ts";

export const githubActions: Action[] = [mergeConfirmed, editConfirmed, resolveConfirmed, runConfirmed, rerunConfirmed];

export const toolsets: Feature = { tools: [githubIssue, githubPull, githubBuild, githubWatch] };
