import { EventEmitter, once } from "node:events";

const TIMEOUT_MS = 25_000;

/** Things that arrive over time, and a way to wait for one. It needs no test runner, so the benchmark can use it. */
export class Journal<T> {
  readonly all: T[] = [];
  readonly #taken = new Set<T>();
  readonly #changes = new EventEmitter();
  #ended: string | undefined;

  add(item: T): void {
    this.all.push(item);
    this.#changes.emit("change");
  }

  /** Fails whoever waits, now or later, for something that has not come. */
  end(reason: string): void {
    this.#ended = reason;
    this.#changes.emit("change");
  }

  /** The first match that no earlier call has taken. */
  async take(matches: (item: T) => boolean = () => true): Promise<T> {
    const signal = AbortSignal.timeout(TIMEOUT_MS);

    for (;;) {
      const item = this.all.find((candidate) => !this.#taken.has(candidate) && matches(candidate));
      if (item !== undefined) {
        this.#taken.add(item);
        return item;
      }
      if (this.#ended !== undefined) throw new Error(this.#ended);

      await once(this.#changes, "change", { signal }).catch(() => {
        throw new Error(`Nothing matched in time. The last were: ${JSON.stringify(this.all.slice(-4)).slice(-3000)}`);
      });
    }
  }
}
