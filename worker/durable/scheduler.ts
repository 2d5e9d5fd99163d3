import { log, messageOf } from "../log.ts";
import { isProblem } from "../problem.ts";
import { earliest, MINUTE, SECOND } from "../rules/time.ts";
import type { Cell, Store } from "./store.ts";

/** If the object dies while a chore runs, the alarm starts it again after this long. */
const WATCHDOG = 30 * SECOND;

/** Background work. Whether it is due follows from stored state, so that it survives a restart. */
export interface Chore {
  name: string;
  dueAt(): number | undefined;
  run(): Promise<unknown>;
}

interface Failure {
  count: number;
  retryAt: number;
  message: string;
}

/** An outage is expected to pass. Anything else, such as a missing permission, is tried less and less often. */
export function retryTime(error: unknown, failures: number): number {
  if (isProblem(error) && error.retryAt) return error.retryAt;

  const longest = isProblem(error, "outage") ? 30 * SECOND : 15 * MINUTE;
  return Date.now() + Math.min(longest, 250 * 2 ** failures);
}

/** Shares an object's one alarm among its chores. They run side by side, so a slow write never delays a read. */
export class Scheduler {
  readonly #storage: DurableObjectStorage;
  readonly #failures: Cell<Record<string, Failure>>;
  readonly #about: () => { repo?: string; pr?: number };
  readonly #chores: Chore[] = [];
  #onFailingChange: (() => void) | undefined;
  readonly #running = new Set<Chore>();
  /** `null` for no alarm; `undefined` while we do not know. */
  #armedAt: number | null | undefined;

  constructor(storage: DurableObjectStorage, store: Store, about: () => { repo?: string; pr?: number } = () => ({})) {
    this.#storage = storage;
    this.#failures = store.cell("failures", {});
    this.#about = about;
  }

  get busy(): boolean {
    return this.#running.size > 0;
  }

  add(chore: Chore): void {
    this.#chores.push(chore);
  }

  /** The chores that have failed several times in a row, with the last reason. */
  failing(): string[] {
    const failures = Object.entries(this.#failures.get());

    return failures.filter(([, { count }]) => count >= 3).map(([name, { message }]) => `${name}: ${message}`);
  }

  /** Hears when `failing` gives something else, which is only once the chore has ended. */
  onFailingChange(listener: () => void): void {
    this.#onFailingChange = listener;
  }

  onAlarm(): void {
    this.#armedAt = undefined;
    this.wake();
  }

  /** Starts what is due, and sets the alarm for the rest. */
  wake(): void {
    for (const chore of this.#chores) {
      const dueAt = this.#running.has(chore) ? undefined : this.#dueAt(chore);
      if (dueAt !== undefined && dueAt <= Date.now()) void this.#run(chore);
    }

    this.arm();
  }

  /** Leaves all work to the alarm. */
  arm(): void {
    const now = Date.now();
    const times = this.#chores.map((chore) => (this.#running.has(chore) ? now + WATCHDOG : this.#dueAt(chore)));
    const next = earliest(times) ?? null;

    // Each change of the alarm is a row written, and an alarm that comes early does no harm.
    const soonEnough = this.#armedAt && next !== null && this.#armedAt <= Math.max(next, now);
    if (next === this.#armedAt || (soonEnough && (this.busy || next <= now))) return;

    this.#armedAt = next === null ? null : Math.max(next, now);
    void (this.#armedAt === null ? this.#storage.deleteAlarm() : this.#storage.setAlarm(this.#armedAt));
  }

  #dueAt(chore: Chore): number | undefined {
    const dueAt = chore.dueAt();
    if (dueAt === undefined) this.#setFailure(chore, undefined);

    return dueAt === undefined ? undefined : Math.max(dueAt, this.#failures.get()[chore.name]?.retryAt ?? 0);
  }

  async #run(chore: Chore): Promise<void> {
    this.#running.add(chore);

    try {
      // Whoever woke us finishes its own synchronous writes first.
      await null;
      await chore.run();
      this.#setFailure(chore, undefined);
    } catch (error) {
      const count = (this.#failures.get()[chore.name]?.count ?? 0) + 1;
      this.#setFailure(chore, { count, retryAt: retryTime(error, count), message: messageOf(error) });
      log("chore-failed", { ...this.#about(), chore: chore.name, count, error: messageOf(error) });
    } finally {
      this.#running.delete(chore);
      this.arm();
    }
  }

  #setFailure({ name }: Chore, failure: Failure | undefined): void {
    const { [name]: previous, ...others } = this.#failures.get();
    if (!previous && !failure) return;

    const before = this.failing().join();
    this.#failures.set(failure ? { ...others, [name]: failure } : others);
    if (this.failing().join() !== before) queueMicrotask(() => this.#onFailingChange?.());
  }
}
