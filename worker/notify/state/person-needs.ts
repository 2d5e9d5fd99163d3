import { RpcTarget } from "cloudflare:workers";
import { nonEmpty } from "../../core/lists.ts";
import type { Services } from "../../durable/account/services.ts";
import type { Inbox } from "../contract.ts";
import { itemsOf, mayLearnOf } from "../rules/inbox.ts";
import type { Need, NeedFollower, NeedsUpdate } from "../rules/need.ts";
import { NeedSockets } from "./need-sockets.ts";
import { NeedStore } from "./need-store.ts";

/** All that needs this user in person. Being stored here gives no right to see it: that is checked when it is shown. */
export class PersonNeeds extends RpcTarget implements NeedFollower {
  readonly store: NeedStore;
  readonly sockets: NeedSockets;
  readonly #services: Services;
  readonly #ownSources = new Map<string, () => Need[]>();

  constructor(services: Services) {
    super();
    this.#services = services;
    this.store = new NeedStore(services.state.needs);
    this.sockets = new NeedSockets(services);
  }

  put(update: NeedsUpdate): void {
    if (this.store.set(update)) this.sockets.announce();
  }

  follow(source: string, list: () => Need[]): () => void {
    this.#ownSources.set(source, list);

    return () => this.put({ source, needs: list() });
  }

  /** Those that the agent or session of this name may learn of now. */
  async inbox(viewer: string): Promise<Inbox> {
    const { agents, access } = this.#services;
    for (const [source, list] of this.#ownSources) this.put({ source, needs: list() });

    const needsAccess = this.store.all().some(({ repo }) => repo);
    const { visible = [], unavailable = [] } = needsAccess ? await access.visibleInPart(viewer) : {};
    const permissions = new Map(visible.map(({ repo, permission }) => [repo.id, permission]));
    const isUnlimited = agents.get(viewer)?.repos === undefined;

    const needs = this.store
      .all()
      .filter((need) => (need.repo ? mayLearnOf(need, permissions.get(need.repo.id)) : isUnlimited));
    return { ...itemsOf(needs), unavailable: nonEmpty(unavailable) };
  }
}
