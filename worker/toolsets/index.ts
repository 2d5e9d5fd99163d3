import type { Tool } from "../api/tool.ts";
import { githubBuild } from "./tools/build/index.ts";
import { githubIssue } from "./tools/issue.ts";
import { githubPull } from "./tools/pull/index.ts";
import { githubWatch } from "./tools/watch.ts";

export const githubTools: Tool[] = [githubIssue, githubPull, githubBuild, githubWatch];
