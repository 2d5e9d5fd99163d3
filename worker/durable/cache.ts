import type { Collection } from "./store.ts";

interface Held<T> {
  value: T;
  /** When its read began; 0 once it is known to be out of date. */
  at: number;
  /** What `at` was before that. */
  formerlyAt?: number;
}

export interface CacheOptions<T> {
  /** How long a value may be served. */
  life(value: T): number;
  /** The oldest values go once there are more. */
  size: number;
}

/** Answers from GitHub, kept for a while. Callers share a read, and an older read never replaces a newer. */
export class Cache<T> {
  readonly #held: Collection<Held<T>>;
  readonly #options: CacheOptions<T>;
  /** The newest read of each key, for as long as nothing has outdated it. */
  readonly #reading = new Map<string, Promise<T>>();

  constructor(held: Collection<Held<T>>, options: CacheOptions<T>) {
    this.#held = held;
    this.#options = options;
  }

  /** The last value, however old. */
  last(key: string): Held<T> | undefined {
    return this.#held.get(key);
  }

  /** When the read of the last value began, even if it has been expired since. */
  readAt(key: string): number {
    const held = this.#held.get(key);

    return held?.formerlyAt ?? held?.at ?? 0;
  }

  /** Gives the held value if it is young enough and `usable`, and otherwise reads. */
  async get(key: string, read: () => Promise<T>, usable: (value: T) => boolean = () => true): Promise<T> {
    const held = this.#held.get(key);
    if (held && Date.now() < held.at + this.#options.life(held.value) && usable(held.value)) return held.value;

    return this.#reading.get(key) ?? this.read(key, read);
  }

  /** Reads now, whatever is held or under way. */
  read(key: string, read: () => Promise<T>): Promise<T> {
    const at = Date.now();
    const isNewest = (): boolean => this.#reading.get(key) === reading;

    const reading: Promise<T> = read()
      .then((value) => {
        if (isNewest()) this.#keep(key, { value, at });
        return value;
      })
      .finally(() => isNewest() && this.#reading.delete(key));

    this.#reading.set(key, reading);
    return reading;
  }

  expire(matches: (key: string) => boolean = () => true): void {
    for (const key of this.#reading.keys()) if (matches(key)) this.#reading.delete(key);
    for (const [key, { value, at }] of this.#held.all()) {
      if (at > 0 && matches(key)) this.#held.set(key, { value, at: 0, formerlyAt: at });
    }
  }

  #keep(key: string, held: Held<T>): void {
    this.#held.set(key, held);
    if (this.#held.all().size <= this.#options.size) return;

    const [oldest] = [...this.#held.all()].sort(([, left], [, right]) => left.at - right.at);
    if (oldest) this.#held.delete(oldest[0]);
  }
}
