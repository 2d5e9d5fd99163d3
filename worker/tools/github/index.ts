import type { Tool } from "../tool.ts";
import { githubBuild } from "./build/index.ts";
import { githubIssue } from "./issue.ts";
import { githubPull } from "./pull/index.ts";
import { githubWatch } from "./watch.ts";

export const githubTools: Tool[] = [githubIssue, githubPull, githubBuild, githubWatch];
