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

/** JSON texts of any size, by key. Unlike a cell, it keeps nothing in memory. */
export interface Blobs {
  get(key: string): string | undefined;
  set(key: string, json: string): void;
  delete(key: string): void;
}

export type Query = <Row extends Record<string, SqlStorageValue>>(sql: string, ...values: SqlStorageValue[]) => Row[];

/**
 * An object's storage, for `schema.ts` to declare data in. Nothing is read until it is used, and nothing is written
 * unless it changed, so an object that is only asked a question stores nothing.
 */
export class Store {
  readonly #storage: DurableObjectStorage;
  readonly #caches: (() => void)[] = [];

  constructor(storage: DurableObjectStorage) {
    this.#storage = storage;
  }

  cell<T>(name: string, initial: T, format: Format<T>): Cell<T> {
    const { kv } = this.#storage;
    const load = this.#cached(() => {
      const stored = readChunks(kv, name);
      if (!stored) return { value: initial, json: JSON.stringify(initial ?? null) };

      const { json, version } = stored;
      const value = format.load(json, version);
      return {
        value: value ?? initial,
        json: version === format.version ? json : JSON.stringify(value ?? initial ?? null),
      };
    });

    const set = (value: T): void => {
      const held = load();
      const json = JSON.stringify(value ?? null);
      if (json === held.json) return;

      writeChunks(kv, name, { version: format.version, json });
      Object.assign(held, { value, json });
    };

    return { get: () => load().value, set };
  }

  blobs(name: string): Blobs {
    const { kv, sql } = this.#storage;

    // 0.1.0 kept these in a table, a row for each part.
    const migrate = this.#cached(() => {
      if (!kv.get(`table:${name}`)) return true;

      for (const { key } of sql.exec<{ key: string }>(`SELECT DISTINCT key FROM ${name}`).toArray()) {
        const parts = sql.exec<{ text: string }>(`SELECT text FROM ${name} WHERE key = ? ORDER BY part`, key).toArray();
        writeChunks(kv, `${name}/${key}`, { version: 0, json: parts.map(({ text }) => text).join("") });
      }
      sql.exec(`DROP TABLE ${name}`);
      return kv.delete(`table:${name}`);
    });

    const rowOf = (key: string): string => {
      migrate();
      return `${name}/${key}`;
    };

    return {
      get: (key) => readChunks(kv, rowOf(key))?.json,
      set: (key, json) => writeChunks(kv, rowOf(key), { version: 0, json }),
      delete: (key) => deleteChunks(kv, rowOf(key)),
    };
  }

  collection<T>(name: string, format: Format<T>): Collection<T> {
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

function readChunks(kv: SyncKvStorage, key: string): Stored | undefined {
  const stored = kv.get<Stored>(key);
  const rest = Array.from({ length: stored?.more ?? 0 }, (_, part) => kv.get(`${key}+${part}`));

  return stored && { version: stored.version, json: stored.json + rest.join("") };
}

function writeChunks(kv: SyncKvStorage, key: string, { version, json }: Stored): void {
  const chunk = (index: number): string => json.slice(index * CHUNK_LENGTH, (index + 1) * CHUNK_LENGTH);
  const more = Math.max(0, Math.ceil(json.length / CHUNK_LENGTH) - 1);

  kv.put<Stored>(key, { version, json: chunk(0), more });
  for (let part = 0; part < more; part++) kv.put(`${key}+${part}`, chunk(part + 1));
  deleteChunksFrom(kv, key, more);
}

function deleteChunks(kv: SyncKvStorage, key: string): void {
  kv.delete(key);
  deleteChunksFrom(kv, key, 0);
}

function deleteChunksFrom(kv: SyncKvStorage, key: string, first: number): void {
  for (let part = first; kv.get(`${key}+${part}`) !== undefined; part++) kv.delete(`${key}+${part}`);
}
