import { unless } from "../core/problem.ts";
import type { RepoRef } from "../core/reference.ts";
import { type GitHub, repoParams } from "./client.ts";

export interface Collaborator {
  userId: number;
  canPush: boolean;
  canMaintain: boolean;
}

/** Gives nothing for a login that is no user. GitHub reports the role "maintain" as "write", and "triage" as "read". */
export async function readCollaborator(
  github: GitHub,
  repo: RepoRef,
  username: string,
): Promise<Collaborator | undefined> {
  const route = "GET /repos/{owner}/{repo}/collaborators/{username}/permission";
  const answer = await unless(["not-found"], github.request(route, { ...repoParams(repo), username }));
  const { user, permission, role_name: role } = answer?.data ?? {};
  if (!user) return undefined;

  return {
    userId: Number(user.id),
    canPush: permission === "admin" || permission === "write",
    // A custom role has its own name, and shows what it is built on only in the user's permissions.
    canMaintain: permission === "admin" || role === "maintain" || user.permissions?.maintain === true,
  };
}
