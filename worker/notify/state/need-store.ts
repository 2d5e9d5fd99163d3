import type { Collection } from "../../durable/store.ts";
import { compareNeeds, type Need, type NeedChange, type NeedsUpdate } from "../rules/need.ts";

/** The needs that stand, by their source. An account has its person's, and an installation its repositories'. */
export class NeedStore {
  readonly #bySource: Collection<Need[]>;
  readonly #listeners: ((change: NeedChange) => void)[] = [];

  constructor(bySource: Collection<Need[]>) {
    this.#bySource = bySource;
  }

  /** Hears once of each need that begins or ends. What it stores is written together with the change. */
  onChange(listener: (change: NeedChange) => void): void {
    this.#listeners.push(listener);
  }

  sources(): string[] {
    return [...this.#bySource.all().keys()];
  }

  of(source: string): Need[] {
    return this.#bySource.get(source) ?? [];
  }

  all(): Need[] {
    return [...this.#bySource.all().values()].flat();
  }

  /** Says whether anything differs. */
  set(update: NeedsUpdate): boolean {
    const before = this.of(update.source);
    const { kept, changes } = compareNeeds(before, update);
    if (JSON.stringify(kept) === JSON.stringify(before)) return false;

    if (kept.length > 0) this.#bySource.set(update.source, kept);
    else this.#bySource.delete(update.source);

    for (const change of changes) for (const listener of this.#listeners) listener(change);
    return true;
  }
}
