import { type LocalWorker, startWorker, type WorkerSettings } from "../../client/cli/serve/worker.ts";
import type { Activity, Memory, Rewrite, Usage } from "./worker/protocol.ts";

/** The Worker under its test entry, which can be restarted, emptied of memory and moved through time. */
export class ControlledWorker {
  current: LocalWorker;
  offset = 0;
  readonly #settings: WorkerSettings;

  private constructor(settings: WorkerSettings, worker: LocalWorker) {
    this.#settings = { ...settings, port: worker.port };
    this.current = worker;
  }

  static async start(settings: WorkerSettings, offset = 0): Promise<ControlledWorker> {
    const controlled = new ControlledWorker(settings, await startWith(settings, { offset, objects: [] }));
    controlled.offset = offset;
    return controlled;
  }

  async restart(whileDown?: () => Promise<unknown>): Promise<void> {
    const memory = await this.#ask<Memory>("memory");
    await this.current.close();

    try {
      await whileDown?.();
    } finally {
      this.current = await startWith(this.#settings, memory);
    }
  }

  async evict(): Promise<void> {
    const { objects } = await this.#ask<Memory>("memory");
    const script = String(this.#settings.build.options.name);

    for (const { className, id } of objects) {
      await this.current.miniflare
        .unsafeEvictDurableObject(script, className, { id, webSockets: "hibernate" })
        .catch(unlessAsleep);
    }
  }

  async advance(ms: number): Promise<void> {
    // Alarms fire before the answer comes, and the stand-ins that they call must have the new time by then.
    this.offset += ms;
    await this.#ask(`advance?ms=${ms}`);
  }

  async rewrite(rows: Rewrite): Promise<void> {
    await this.#ask(`rewrite?${new URLSearchParams({ rows: JSON.stringify(rows) })}`);
    await this.evict();
  }

  activity(): Promise<Activity> {
    return this.#ask("activity");
  }

  usage(): Promise<Usage> {
    return this.#ask("usage");
  }

  async #ask<Answer>(path: string): Promise<Answer> {
    const response = await fetch(`${this.current.url}/_local/test/${path}`, { method: "POST" });
    const text = await response.text();
    if (!response.ok) throw new Error(`The test entry answered ${response.status} for ${path}: ${text}`);
    return JSON.parse(text);
  }
}

function startWith(settings: WorkerSettings, memory: Memory): Promise<LocalWorker> {
  return startWorker({ ...settings, bindings: { ...settings.bindings, TEST_MEMORY: JSON.stringify(memory) } });
}

function unlessAsleep(error: unknown): void {
  if (!String(error).includes("not currently running")) throw error;
}
