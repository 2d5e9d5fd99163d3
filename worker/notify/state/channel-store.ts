import { Problem } from "../../core/problem.ts";
import { seal, unseal } from "../../core/secrets.ts";
import { DAY } from "../../core/time.ts";
import type { ObjectContext } from "../../durable/base-object.ts";
import type { Collection, Query } from "../../durable/store.ts";
import { type Channel, type Destination, destinationSchema, withDueTime } from "../rules/channel.ts";

/** A need that ends and comes back within this long is not told again. */
const TOLD_KEPT_FOR = 30 * DAY;

export interface ChannelContext extends ObjectContext {
  state: { channels: Collection<Channel>; channelCauses: Query };
}

/** An object's channels, their secrets, and the causes that each is to be told of or has been. */
export class ChannelStore {
  readonly #context: ChannelContext;
  readonly #channels: Collection<Channel>;
  readonly #query: Query;

  constructor(context: ChannelContext) {
    this.#context = context;
    this.#channels = context.state.channels;
    this.#query = context.state.channelCauses;
  }

  all(): Channel[] {
    return [...this.#channels.all().values()];
  }

  get(id: string): Channel | undefined {
    return this.#channels.get(id);
  }

  put(channel: Channel): void {
    this.#channels.set(channel.id, withDueTime(channel, Date.now()));
    this.#context.scheduler.arm();
  }

  /** Does nothing to one that has been removed meanwhile. */
  update(id: string, change: (channel: Channel, now: number) => Channel): void {
    const channel = this.get(id);
    if (channel) this.put(change(channel, Date.now()));
  }

  delete(id: string): void {
    this.#channels.delete(id);
    this.#query("DELETE FROM channel_causes WHERE channel = ?", id);
  }

  seal(id: string, destination: Destination): Promise<string> {
    return seal(this.#context.env, `channel ${id}`, JSON.stringify(destination));
  }

  async destination({ id, sealed }: Channel): Promise<Destination> {
    const opened = await unseal(this.#context.env, `channel ${id}`, sealed);
    if (opened) return destinationSchema.parse(JSON.parse(opened));

    throw new Problem(
      "unauthorized",
      "Its URL was encrypted with another ENCRYPTION_KEY. Remove it, and add it again.",
    );
  }

  /** Says whether the channel has yet to be told of this cause. */
  note(id: string, cause: string): boolean {
    const sql = `INSERT INTO channel_causes VALUES (?, ?, NULL)
                 ON CONFLICT DO UPDATE SET told_at = NULL WHERE told_at IS NULL OR told_at < ? RETURNING cause`;

    return this.#query(sql, id, cause, Date.now() - TOLD_KEPT_FOR).length > 0;
  }

  untold(id: string): Set<string> {
    const sql = "SELECT cause FROM channel_causes WHERE channel = ? AND told_at IS NULL";

    return new Set(this.#query<{ cause: string }>(sql, id).map(({ cause }) => cause));
  }

  markTold(id: string, cause: string): void {
    this.#query("INSERT OR REPLACE INTO channel_causes VALUES (?, ?, ?)", id, cause, Date.now());
  }

  /** For a need that was never told, so that it is if it comes back. */
  forget(id: string, cause: string): void {
    this.#query("DELETE FROM channel_causes WHERE channel = ? AND cause = ? AND told_at IS NULL", id, cause);
  }

  prune(id: string): void {
    this.#query("DELETE FROM channel_causes WHERE channel = ? AND told_at < ?", id, Date.now() - TOLD_KEPT_FOR);
  }
}
