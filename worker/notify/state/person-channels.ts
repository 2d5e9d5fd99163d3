import { Problem } from "../../core/problem.ts";
import { randomId } from "../../core/secrets.ts";
import type { Services } from "../../durable/account/services.ts";
import type { Channel } from "../rules/channel.ts";
import { mayLearnOf } from "../rules/inbox.ts";
import type { Need } from "../rules/need.ts";
import { Channels } from "./channels.ts";
import type { NeedStore } from "./need-store.ts";

/** No agent's name has a colon. */
function readerOf({ id }: Channel): string {
  return `channel:${id}`;
}

/**
 * A person's channel sees what the GitHub token that added it may see, and no more. It keeps that token as a session
 * does, though with no end and no token of ours that could be shown for it.
 */
export function personChannels(services: Services, needs: NeedStore): Channels {
  const { agents, access } = services;

  async function check(channel: Channel, wanted: Need[]): Promise<Need[]> {
    if (!agents.get(readerOf(channel))) {
      throw new Problem(
        "unauthorized",
        "GitHub no longer accepts the sign-in that added it. Remove it, and add it again.",
      );
    }

    const repos = wanted.flatMap(({ repo }) => repo ?? []);
    const granted = await access.checkAnew(readerOf(channel), repos);
    const permissions = new Map(granted.map(({ repo, permission }) => [repo.id, permission]));
    return wanted.filter((need) => !need.repo || mayLearnOf(need, permissions.get(need.repo.id)));
  }

  return new Channels(services, needs, {
    check,
    grant(channel, session) {
      const agent = { ...session, name: readerOf(channel) };
      const reader = { agent, tokenHash: randomId(), expiresAt: Number.MAX_SAFE_INTEGER };

      return agents.put({ ...reader, scopes: ["read"] }, { like: session.name });
    },
    revoke: (channel) => void agents.revoke(readerOf(channel)),
  });
}
