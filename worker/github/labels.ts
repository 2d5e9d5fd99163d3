import { unless } from "../problem.ts";
import type { PullRef, RepoRef } from "../rules/reference.ts";
import { type GitHub, issueParams, repoParams } from "./client.ts";

export interface LabelStyle {
  name: string;
  color: string;
  description: string;
}

export function readyLabelStyle(name: string): LabelStyle {
  return { name, color: "1a7f37", description: "CI passes, nothing conflicts, and all feedback is answered" };
}

export async function createLabelIfMissing(github: GitHub, repo: RepoRef, style: LabelStyle): Promise<void> {
  const lookup = github.request("GET /repos/{owner}/{repo}/labels/{name}", { ...repoParams(repo), name: style.name });
  if (await unless(["not-found"], lookup)) return;

  // A refusal means that someone else has just made it.
  await unless(["refused"], github.request("POST /repos/{owner}/{repo}/labels", { ...repoParams(repo), ...style }));
}

export async function addLabels(github: GitHub, ref: PullRef, labels: string[]): Promise<void> {
  await github.request("POST /repos/{owner}/{repo}/issues/{issue_number}/labels", {
    ...issueParams(ref),
    labels,
  });
}

export async function removeLabel(github: GitHub, ref: PullRef, name: string): Promise<void> {
  const label = { ...issueParams(ref), name };

  await unless(
    ["not-found"],
    github.request("DELETE /repos/{owner}/{repo}/issues/{issue_number}/labels/{name}", label),
  );
}
