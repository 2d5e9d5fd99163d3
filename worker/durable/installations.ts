import { log, messageOf } from "../core/log.ts";
import { ownerOf, type RepoRef } from "../core/reference.ts";
import { type Env, installationOf, retrying } from "./env.ts";

export interface VisibleOwner {
  name: string;
  repoIds: number[];
}

export function byOwner(repos: RepoRef[]): Map<number, VisibleOwner> {
  const owners = new Map<number, VisibleOwner>();

  for (const { id, name, ownerId } of repos) {
    const owner = owners.get(ownerId) ?? { name: ownerOf(name), repoIds: [] };
    owner.repoIds.push(id);
    owners.set(ownerId, owner);
  }
  return owners;
}

/** Puts one question to several installations. One that fails is named in `failed`, unless none has answered. */
export async function askInstallations<T>(
  env: Env,
  ownerIds: number[],
  question: (installation: DurableObjectStub<Objects.Installation>, ownerId: number) => Promise<T>,
): Promise<{ answers: T[]; failed: Set<number> }> {
  const failures = new Map<number, unknown>();
  const ask = async (ownerId: number): Promise<T[]> => {
    try {
      return [await retrying(() => question(installationOf(env, { ownerId }), ownerId))];
    } catch (error) {
      log("installation-failed", { ownerId, error: messageOf(error) });
      failures.set(ownerId, error);
      return [];
    }
  };

  const answers = (await Promise.all(ownerIds.map(ask))).flat();
  if (answers.length === 0 && failures.size > 0) throw [...failures.values()][0];
  return { answers, failed: new Set(failures.keys()) };
}
