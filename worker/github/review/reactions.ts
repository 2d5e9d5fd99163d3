import { unless } from "../../problem.ts";
import type { PullRef } from "../../rules/reference.ts";
import { type GitHub, repoParams } from "../client.ts";

/** Where the login has reacted already, GitHub gives that reaction. */
export async function addEyes(github: GitHub, { repo, number }: PullRef): Promise<{ id: string; created: boolean }> {
  const { data, status } = await github.request("POST /repos/{owner}/{repo}/issues/{issue_number}/reactions", {
    ...repoParams(repo),
    issue_number: number,
    content: "eyes",
  });

  return { id: String(data.id), created: status === 201 };
}

export async function removeReaction(github: GitHub, { repo, number }: PullRef, id: string): Promise<void> {
  const route = `DELETE /repos/{owner}/{repo}/issues/${number}/reactions/${id}`;

  await unless(["not-found"], github.request(route, repoParams(repo)));
}
