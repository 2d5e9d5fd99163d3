import { Problem } from "../../core/problem.ts";
import { githubAsApp } from "../../durable/env.ts";
import type { Services } from "../../durable/installation/services.ts";
import { readCollaborator } from "../../github/collaborators.ts";
import type { Channel } from "../rules/channel.ts";
import type { Need } from "../rules/need.ts";
import { Channels } from "./channels.ts";
import type { NeedStore } from "./need-store.ts";

/** Only whoever added a repository's channel knows where it leads, so it works for as long as they maintain that. */
export function repositoryChannels(services: Services, needs: NeedStore): Channels {
  const { env, coverage } = services;

  async function check({ repoId = 0, addedBy }: Channel, wanted: Need[]): Promise<Need[]> {
    const repo = coverage.get({ id: repoId })?.repo;
    const found = repo && (await readCollaborator(githubAsApp(env, repo), repo, addedBy.login));
    if (found?.userId === addedBy.userId && found.canMaintain) return wanted;

    const cause = `${addedBy.login} added it, and no longer maintains the repository.`;
    throw new Problem("unauthorized", `${cause} Remove it, and add it again.`);
  }

  const channels = new Channels(services, needs, { check });
  coverage.onRemove((repo) => channels.removeAllOf(repo));
  return channels;
}
