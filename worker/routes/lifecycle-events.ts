import { log } from "../core/log.ts";
import { accountOf, type Env, installationOf, retrying } from "../durable/env.ts";
import { type Change, readChanges } from "../github/auth/changes.ts";

/** Takes the events that change where the App is installed, or who may see what. */
export async function takeLifecycleEvent(env: Env, event: string, payload: object, delivery?: string): Promise<void> {
  const changes = readChanges(event, payload);
  if (changes.length === 0) return;

  log("access-hint", { delivery, kind: event });
  await Promise.all(changes.map((change) => retrying(() => route(env, change))));
}

function route(env: Env, change: Change): Promise<void> {
  switch (change.about) {
    case "installation":
      return installationOf(env, change).lifecycle.hintInstallation(change.ownerId, change.installed);
    case "repository":
      return installationOf(env, change).lifecycle.hintRepository(
        { ...change.repo, ownerId: change.ownerId },
        change.ours,
      );
    case "user":
      return accountOf(env, change).access.expire(change.repoId);
    case "everyone":
      return installationOf(env, change).coverage.accessChanged(change.repoId);
    case "authorization":
      return accountOf(env, change).accessRenewal.doubtCredentials();
  }
}
