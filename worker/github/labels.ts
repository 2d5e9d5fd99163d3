import { unless } from "../core/problem.ts";
import type { PullRef } from "../core/reference.ts";
import { sameName } from "../core/text.ts";
import { type GitHub, issueParams, repoParams } from "./client.ts";

export interface LabelStyle {
  name: string;
  color: string;
  description: string;
}

/** Whether a label came about by being put on something, and nobody has given it a look since. */
export function isUnstyled({ color, description }: { color: string; description: string | null }): boolean {
  return !description && sameName(color, "ededed");
}

export function readyLabelStyle(name: string): LabelStyle {
  return { name, color: "1a7f37", description: "CI passes, nothing conflicts, and all feedback is answered" };
}

/** GitHub creates those that the repository lacks. Gives the names of all labels there that have no look yet. */
export async function addLabels(github: GitHub, ref: PullRef, labels: string[]): Promise<string[]> {
  const { data } = await github.request("POST /repos/{owner}/{repo}/issues/{issue_number}/labels", {
    ...issueParams(ref),
    labels,
  });

  return data.filter(isUnstyled).map(({ name }) => name);
}

/** Adds a label of ours, and gives it its look the first time. If that fails, the next time will do. */
export async function addOwnLabel(github: GitHub, ref: PullRef, style: LabelStyle): Promise<void> {
  const unstyled = await addLabels(github, ref, [style.name]);
  if (!unstyled.some((name) => sameName(name, style.name))) return;

  const request = github.request("PATCH /repos/{owner}/{repo}/labels/{name}", { ...repoParams(ref.repo), ...style });
  await unless(["outage", "rate-limited", "forbidden", "not-found"], request);
}

export async function removeLabel(github: GitHub, ref: PullRef, name: string): Promise<void> {
  const label = { ...issueParams(ref), name };

  await unless(
    ["not-found"],
    github.request("DELETE /repos/{owner}/{repo}/issues/{issue_number}/labels/{name}", label),
  );
}
