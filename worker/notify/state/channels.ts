import { RpcTarget } from "cloudflare:workers";
import { type Agent, unusedName } from "../../core/agent.ts";
import { Problem, unless } from "../../core/problem.ts";
import type { RepoRef } from "../../core/reference.ts";
import { randomId } from "../../core/secrets.ts";
import { quote } from "../../core/text.ts";
import { Lock } from "../../durable/lock.ts";
import type { AddedChannel } from "../contract.ts";
import { type Channel, type ChannelKind, type ChannelListing, listingOf } from "../rules/channel.ts";
import { refusalOfUrl } from "../rules/channel-url.ts";
import { DEFAULT_SCHEDULE, nextDigest, type Schedule } from "../rules/schedule.ts";
import { type AccessCheck, ChannelSender } from "./channel-sender.ts";
import { type ChannelContext, ChannelStore } from "./channel-store.ts";
import type { NeedStore } from "./need-store.ts";
import { newSigningSecret } from "./post-message.ts";

const MAX_CHANNELS = 10;

/** What differs between a person's channels and a repository's. */
export interface ChannelAccess {
  check: AccessCheck;
  grant?(channel: Channel, session: Agent): Promise<void>;
  revoke?(channel: Channel): void;
}

/** One channel. Without `repo` it is the person's own. */
export interface ChannelRef {
  name: string;
  repo?: RepoRef;
}

interface NewChannel extends Partial<ChannelRef> {
  kind: ChannelKind;
  url: string;
  origin: string;
  schedule: Partial<Schedule>;
}

/** An account's own channels, or those of an installation's repositories. Callers have checked who may do this. */
export class Channels extends RpcTarget {
  readonly #context: ChannelContext;
  readonly #access: ChannelAccess;
  readonly #store: ChannelStore;
  readonly #sender: ChannelSender;
  readonly #adding = new Lock();

  constructor(context: ChannelContext, needs: NeedStore, access: ChannelAccess) {
    super();
    this.#context = context;
    this.#access = access;
    this.#store = new ChannelStore(context);
    this.#sender = new ChannelSender(context, this.#store, needs, access.check);
  }

  /** Those of these repositories, or without any the person's own. */
  list(repos: Pick<RepoRef, "id" | "name">[] = []): ChannelListing[] {
    const names = new Map<number | undefined, string>(repos.map(({ id, name }) => [id, name]));

    return this.#store
      .all()
      .filter(({ repoId }) => repoId === undefined || names.has(repoId))
      .map((channel) => listingOf(channel, names.get(channel.repoId)));
  }

  /** Nothing is sent yet. What already waits is left to the digest. */
  add({ kind, url, repo, origin, ...given }: NewChannel, session: Agent): Promise<AddedChannel> {
    return this.#adding.run(async () => {
      const others = this.#of(repo);
      const name = given.name ?? unusedName(kind, new Set(others.map((other) => other.name)));
      const refusal =
        refusalOfUrl(url, kind, this.#context.env.LOCAL_NETWORK !== undefined) ??
        (await this.#clash(name, url, others));
      if (refusal) throw new Problem("input", refusal);

      const id = randomId();
      const secret = kind === "webhook" ? newSigningSecret() : undefined;
      const schedule = { ...DEFAULT_SCHEDULE, ...given.schedule };
      const channel: Channel = {
        id,
        name,
        kind,
        repoId: repo?.id,
        sealed: await this.#store.seal(id, { url, secret }),
        addedBy: { login: session.login, userId: session.userId },
        origin,
        schedule,
        nextDigestAt: nextDigest(schedule, Date.now()),
      };

      await this.#access.grant?.(channel, session);
      this.#store.put(channel);
      return { ...listingOf(channel, repo?.name), secret };
    });
  }

  reschedule(ref: ChannelRef, changes: Partial<Schedule>): ChannelListing {
    const channel = this.#find(ref);
    const schedule = { ...channel.schedule, ...changes };
    const changed = { ...channel, schedule, nextDigestAt: nextDigest(schedule, Date.now()) };

    this.#store.put(changed);
    return listingOf(changed, ref.repo?.name);
  }

  /** Links then lead to `origin`, so a test also follows a deployment that has moved. */
  async test(ref: ChannelRef, origin: string): Promise<void> {
    this.#store.put({ ...this.#find(ref), origin });

    await this.#sender.test(this.#find(ref));
  }

  remove(ref: ChannelRef): void {
    const channel = this.#find(ref);

    this.#store.delete(channel.id);
    this.#access.revoke?.(channel);
  }

  removeAllOf(repo: Pick<RepoRef, "id">): void {
    for (const { id } of this.#of(repo)) this.#store.delete(id);
  }

  #of(repo: Pick<RepoRef, "id"> | undefined): Channel[] {
    return this.#store.all().filter(({ repoId }) => repoId === repo?.id);
  }

  #find({ name, repo }: ChannelRef): Channel {
    const channel = this.#of(repo).find((one) => one.name === name);
    if (channel) return channel;

    const owner = repo ? `${repo.name} has` : "You have";
    throw new Problem("not-found", `${owner} no channel named ${quote(name)}. \`pullwire channel list\` shows them.`);
  }

  async #clash(name: string, url: string, others: Channel[]): Promise<string | undefined> {
    if (others.length >= MAX_CHANNELS)
      return `There are ${MAX_CHANNELS} channels, which is the limit. Remove one first.`;
    if (others.some((other) => other.name === name)) return `There is a channel named ${name}. Choose another name.`;

    for (const other of others) {
      const destination = await unless(["unauthorized"], this.#store.destination(other));
      if (destination?.url === url) return `The channel ${other.name} has that URL, which would be told twice.`;
    }
    return undefined;
  }
}
