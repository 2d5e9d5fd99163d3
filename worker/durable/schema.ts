import { z } from "zod";
import { Cache, type CacheOptions } from "./cache.ts";
import { type Deliver, envelopeSchema, OUTBOX_PREFIX, Outbox } from "./outbox.ts";
import type { Scheduler } from "./scheduler.ts";
import type { Blobs, Cell, Collection, Format, Query, Store } from "./store.ts";

/** Turns a value of one version into the next. A list of them numbers the versions: never reorder or remove one. */
// biome-ignore lint/suspicious/noExplicitAny: the old shape no longer has a type
type Migration = (old: any) => unknown;

/** One thing that an object stores, under a key that must never change. */
type Stored<Handle, Context = { store: Store }> = (context: Context) => Handle;

/** All that an object stores, by the name under which its modules use each. */
type Schema<Context = never> = Record<string, Stored<unknown, Context>>;

export type State<Of extends Schema> = { readonly [Name in keyof Of]: ReturnType<Of[Name]> };

export function openState<Context, Of extends Schema<Context>>(schema: Of, context: Context): State<Of> {
  return Object.fromEntries(Object.entries(schema).map(([name, open]) => [name, open(context)])) as State<Of>;
}

/** Data that nothing else holds. It is parsed when it is loaded, and a change of its shape takes a migration. */
export function record<T>(
  key: string,
  shape: z.ZodType<T>,
  initial: NoInfer<T>,
  migrations: Migration[] = [],
): Stored<Cell<T>> {
  return ({ store }) => store.cell(key, initial, parsing(key, shape, migrations));
}

/** Records by key. */
export function records<T>(key: string, shape: z.ZodType<T>, migrations: Migration[] = []): Stored<Collection<T>> {
  return ({ store }) => store.collection(key, parsing(key, shape, migrations));
}

/** A copy of what can be read or worked out again. It is dropped when its `version` changes. */
export function copy<T>(key: string, version: number | string, initial: T): Stored<Cell<T>> {
  return ({ store }) => store.cell(key, initial, dropping(version));
}

/** Copies by key. */
export function copies<T>(key: string, version: number | string): Stored<Collection<T>> {
  return ({ store }) => store.collection(key, dropping(version));
}

/** Copies of GitHub's answers, each kept for a while. */
export function cache<T>(key: string, version: number | string, options: CacheOptions<T>): Stored<Cache<T>> {
  return ({ store }) => new Cache(store.collection(key, dropping(version)), options);
}

/** Records that are on their way to another object. Its one owner opens it, and says how each is delivered. */
export function outbox<T>(
  name: string,
  shape: z.ZodType<T>,
  migrations: Migration[] = [],
): Stored<(deliver: Deliver<T>) => Outbox<T>, { store: Store; scheduler: Scheduler }> {
  const ofMessages = migrations.map<Migration>((migrate) => (old) => ({ ...old, message: migrate(old.message) }));
  const format = parsing(name, envelopeSchema.and(z.object({ message: shape })), ofMessages);

  return ({ store, scheduler }) =>
    (deliver) =>
      new Outbox(scheduler, name, store.collection(OUTBOX_PREFIX + name, format), deliver);
}

/** Long JSON texts by key, which are not held in memory. */
export function blobs(key: string): Stored<Blobs> {
  return ({ store }) => store.blobs(key);
}

/** SQL, for what is too large to hold in memory. */
export function table(key: string, migrations: string[]): Stored<Query> {
  return ({ store }) => store.table(key, migrations);
}

function parsing<T>(key: string, shape: z.ZodType<T>, migrations: Migration[]): Format<T> {
  return {
    version: migrations.length,
    load(json, version) {
      if (Number(version) > migrations.length)
        throw new Error("This data was written by a newer Pullwire. Deploy that again.");

      const value = migrations
        .slice(Number(version))
        .reduce((old, migrate) => migrate(old), JSON.parse(json) ?? undefined);
      const parsed = shape.safeParse(value);
      if (!parsed.success) throw new Error(`The stored record "${key}" is damaged: ${z.prettifyError(parsed.error)}`);
      return parsed.data;
    },
  };
}

function dropping<T>(current: number | string): Format<T> {
  return {
    version: current,
    load: (json, version) => (version === current ? (JSON.parse(json) ?? undefined) : undefined),
  };
}
