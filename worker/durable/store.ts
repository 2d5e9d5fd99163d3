/** A row holds 2 MB, and a character takes up to two bytes. */
const CHUNK_LENGTH = 900_000;

/** How a value is stored. `load` gives nothing for one that is to be dropped. */
export interface Format<T> {
  version: number | string;
  load(json: string, version: number | string): T | undefined;
}

interface Stored {
  version: number | string;
  json: string;
  /** How many further rows the JSON runs to. */
  more?: number;
}

const unchecked: Format<never> = { version: 0, load: (json) => JSON.parse(json) ?? undefined };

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

  cell<T>(name: string, initial: T, format: Format<T> = unchecked): Cell<T> {
    const { kv } = this.#storage;
    const load = this.#cached(() => {
      const stored = kv.get<Stored>(name);
      if (!stored) return { value: initial, json: JSON.stringify(initial ?? null), more: 0 };

      const { more = 0, version } = stored;
      const json = stored.json + Array.from({ length: more }, (_, part) => kv.get(`${name}+${part}`)).join("");
      const value = format.load(json, version);
      return {
        value: value ?? initial,
        json: version === format.version ? json : JSON.stringify(value ?? initial ?? null),
        more,
      };
    });

    const set = (value: T): void => {
      const held = load();
      const json = JSON.stringify(value ?? null);
      if (json === held.json) return;

      const chunk = (index: number): string => json.slice(index * CHUNK_LENGTH, (index + 1) * CHUNK_LENGTH);
      const more = Math.ceil(json.length / CHUNK_LENGTH) - 1;
      kv.put<Stored>(name, { version: format.version, json: chunk(0), more });
      for (let part = 0; part < more; part++) kv.put(`${name}+${part}`, chunk(part + 1));
      for (let part = more; part < held.more; part++) kv.delete(`${name}+${part}`);

      Object.assign(held, { value, json, more });
    };

    return { get: () => load().value, set };
  }

  collection<T>(name: string, format: Format<T> = unchecked): Collection<T> {
    const { kv } = this.#storage;
    const prefix = `${name}/`;
    const load = this.#cached(() => {
      const rows = new Map<string, T>();

      for (const [key, { json, version }] of [...kv.list<Stored>({ prefix })]) {
        const value = format.load(json, version);
        if (value === undefined) kv.delete(key);
        else rows.set(key.slice(prefix.length), value);
      }
      return rows;
    });

    return {
      all: load,
      get: (key) => load().get(key),
      set(key, value) {
        const json = JSON.stringify(value);
        if (json === JSON.stringify(load().get(key))) return;

        kv.put<Stored>(prefix + key, { version: format.version, json });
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
