/** A row holds 2 MB, and a character takes up to two bytes. */
const CHUNK_LENGTH = 900_000;

/** Turns a value of one version into the next. A list of them numbers the versions: never reorder or remove one. */
// biome-ignore lint/suspicious/noExplicitAny: the old shape no longer has a type
export type Migration = (old: any) => unknown;

interface Stored {
  version: number;
  json: string;
  /** How many further rows the JSON runs to. */
  more?: number;
}

function revive<T>({ version, json }: Stored, migrations: Migration[]): T {
  if (version > migrations.length) throw new Error("This data was written by a newer Pullwire. Deploy that again.");

  let value = JSON.parse(json);
  for (const migrate of migrations.slice(version)) value = migrate(value);
  return value;
}

/** One value of any size, cached in memory. Treat what `get` gives as immutable. */
export interface Cell<T> {
  get(): T;
  set(value: T): void;
}

/** Small values by key, one row each, all cached in memory. */
export interface Collection<T> {
  all(): ReadonlyMap<string, T>;
  get(key: string): T | undefined;
  set(key: string, value: T): void;
  delete(key: string): void;
}

export type Query = <Row extends Record<string, SqlStorageValue>>(sql: string, ...values: SqlStorageValue[]) => Row[];

/**
 * An object's storage. Each concern declares its own data with its own numbered migrations. Nothing is read until it
 * is used, and nothing is written unless it changed, so an object that is only asked a question stores nothing.
 */
export class Store {
  readonly #storage: DurableObjectStorage;
  readonly #caches: (() => void)[] = [];

  constructor(storage: DurableObjectStorage) {
    this.#storage = storage;
  }

  cell<T>(name: string, initial: T, migrations: Migration[] = []): Cell<T> {
    const { kv } = this.#storage;
    const load = this.#cached(() => {
      const stored = kv.get<Stored>(name);
      if (!stored) return { value: initial, json: JSON.stringify(initial ?? null), more: 0 };

      const { more = 0, version } = stored;
      const json = stored.json + Array.from({ length: more }, (_, part) => kv.get(`${name}+${part}`)).join("");
      return { value: revive<T | null>({ version, json }, migrations) ?? initial, json, more };
    });

    const set = (value: T): void => {
      const held = load();
      const json = JSON.stringify(value ?? null);
      if (json === held.json) return;

      const chunk = (index: number): string => json.slice(index * CHUNK_LENGTH, (index + 1) * CHUNK_LENGTH);
      const more = Math.ceil(json.length / CHUNK_LENGTH) - 1;
      kv.put<Stored>(name, { version: migrations.length, json: chunk(0), more });
      for (let part = 0; part < more; part++) kv.put(`${name}+${part}`, chunk(part + 1));
      for (let part = more; part < held.more; part++) kv.delete(`${name}+${part}`);

      Object.assign(held, { value, json, more });
    };

    return { get: () => load().value, set };
  }

  collection<T>(name: string, migrations: Migration[] = []): Collection<T> {
    const { kv } = this.#storage;
    const prefix = `${name}/`;
    const load = this.#cached(() => {
      const rows = [...kv.list<Stored>({ prefix })];
      return new Map(rows.map(([key, stored]) => [key.slice(prefix.length), revive<T>(stored, migrations)]));
    });

    return {
      all: load,
      get: (key) => load().get(key),
      set(key, value) {
        const json = JSON.stringify(value);
        if (json === JSON.stringify(load().get(key))) return;

        kv.put<Stored>(prefix + key, { version: migrations.length, json });
        load().set(key, value);
      },
      delete(key) {
        if (load().delete(key)) kv.delete(prefix + key);
      },
    };
  }

  /** SQL, for what is too large to hold in memory. Each migration runs once, in order. */
  table(name: string, migrations: string[]): Query {
    const { kv, sql } = this.#storage;
    const migrate = this.#cached(() => {
      const pending = migrations.slice(kv.get<number>(`table:${name}`) ?? 0);
      if (pending.length === 0) return true;

      this.#storage.transactionSync(() => {
        for (const migration of pending) sql.exec(migration);
        kv.put(`table:${name}`, migrations.length);
      });
      return true;
    });

    return <Row extends Record<string, SqlStorageValue>>(query: string, ...values: SqlStorageValue[]): Row[] => {
      migrate();
      return sql.exec<Row>(query, ...values).toArray();
    };
  }

  async erase(): Promise<void> {
    await this.#storage.deleteAll();
    for (const clear of this.#caches) clear();
  }

  #cached<T>(load: () => T): () => T {
    let held: T | undefined;
    this.#caches.push(() => {
      held = undefined;
    });

    return () => {
      held ??= load();
      return held;
    };
  }
}
