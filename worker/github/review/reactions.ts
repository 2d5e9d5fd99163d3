import { unless } from "../../core/problem.ts";
import type { PullRef } from "../../core/reference.ts";
import { type GitHub, issueParams, repoParams } from "../client.ts";

/** Where the login has reacted already, GitHub gives that reaction. */
export async function addEyes(github: GitHub, ref: PullRef): Promise<{ id: string; created: boolean }> {
  const { data, status } = await github.request("POST /repos/{owner}/{repo}/issues/{issue_number}/reactions", {
    ...issueParams(ref),
    content: "eyes",
  });

  return { id: String(data.id), created: status === 201 };
}

export async function removeReaction(github: GitHub, { repo, number }: PullRef, id: string): Promise<void> {
  const route = `DELETE /repos/{owner}/{repo}/issues/${number}/reactions/${id}`;

  await unless(["not-found"], github.request(route, repoParams(repo)));
}
