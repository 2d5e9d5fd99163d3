import { unless } from "../core/problem.ts";
import type { RepoRef } from "../core/reference.ts";
import { type GitHub, repoParams } from "./client.ts";

export interface Collaborator {
  userId: number;
  canPush: boolean;
}

/** Gives nothing for a login that is no user. GitHub reports the role "maintain" as "write", and "triage" as "read". */
export async function readCollaborator(
  github: GitHub,
  repo: RepoRef,
  username: string,
): Promise<Collaborator | undefined> {
  const route = "GET /repos/{owner}/{repo}/collaborators/{username}/permission";
  const answer = await unless(["not-found"], github.request(route, { ...repoParams(repo), username }));
  const { user, permission } = answer?.data ?? {};

  return user ? { userId: Number(user.id), canPush: permission === "admin" || permission === "write" } : undefined;
}
