import { setTimeout as sleep } from "node:timers/promises";
import type { Connection, Input } from "../../client/local/connection.ts";
import { messageOf } from "../../client/local/errors.ts";
import type { Me, RepositoryDiagnosis, Status } from "../../worker/contract.ts";
import type { ScratchRepo, Undo } from "./scratch-repo.ts";

const POLL_MS = 1000;

export interface Context {
  run: SmokeRun;
  repo: ScratchRepo;
  me: Me;
  diagnosis: RepositoryDiagnosis;
}

export interface Part {
  /** For `--only`. */
  name: string;
  title: string;
  /** Throws if the deployment fails. A part that cannot be tested says what the user must provide. */
  run(context: Context): Promise<{ needs: string[] } | undefined>;
}

interface Limits {
  /** For each step. */
  timeoutMs: number;
  signal: AbortSignal;
}

/** Runs and reports steps, and remembers what they leave to be undone. */
export class SmokeRun {
  readonly connection: Connection;
  readonly #repo: string;
  readonly #limits: Limits;
  readonly #undos: Undo[] = [];
  readonly #monitored = new Set<number>();

  constructor(connection: Connection, repo: string, limits: Limits) {
    this.connection = connection;
    this.#repo = repo;
    this.#limits = limits;
  }

  async step<Result>(name: string, work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    const { timeoutMs, signal: interrupted } = this.#limits;
    const timeout = AbortSignal.timeout(timeoutMs);
    const began = performance.now();

    try {
      interrupted.throwIfAborted();
      const result = await work(AbortSignal.any([interrupted, timeout]));
      console.log(`ok  ${name} (${((performance.now() - began) / 1000).toFixed(1)} s)`);
      return result;
    } catch (cause) {
      if (interrupted.aborted) throw new Error("Interrupted.");

      const reason = timeout.aborted
        ? `nothing came in ${timeoutMs / 1000} s${await this.#states()}`
        : messageOf(cause);
      throw new Error(`Could not ${name}: ${reason}\n\`pullwire doctor ${this.#repo}\` checks the whole chain.`, {
        cause,
      });
    }
  }

  async call<Result>(tool: string, pr: number, input: Input = {}, signal?: AbortSignal): Promise<Result> {
    return JSON.parse(await this.connection.call(tool, { repo: this.#repo, pr, ...input }, { signal }));
  }

  /** Gives the inbox's cursor from before the start. */
  async monitor(pr: number, options: Input): Promise<number> {
    this.#monitored.add(pr);
    this.defer({
      what: `stop the monitor of ${this.#repo}#${pr}`,
      run: () => this.call("pr_monitor", pr, { action: "stop" }).finally(() => this.#monitored.delete(pr)),
    });

    const input = { action: "start", debounceMinutes: 0, ...options };
    const { cursor, reasons = [] } = await this.call<{ cursor: number; reasons?: { detail: string }[] }>(
      "pr_monitor",
      pr,
      input,
    );
    if (reasons.length > 0) throw new Error(reasons.map(({ detail }) => detail).join("; "));

    return cursor;
  }

  defer(undo: Undo): void {
    this.#undos.push(undo);
  }

  /** Undoes everything, the last first, and says what is left for the user to do. */
  async cleanUp(): Promise<string[]> {
    const left: string[] = [];

    for (const { what, run } of this.#undos.splice(0).reverse()) {
      await run().catch((error: unknown) => left.push(`Could not ${what}, so do that yourself: ${messageOf(error)}`));
    }

    return left;
  }

  /** What the server says stands in the way of each monitored pull request. */
  async #states(): Promise<string> {
    const states: string[] = [];

    for (const pr of this.#monitored) {
      const {
        blockers = [],
        queue,
        next,
      } = await this.call<Status>("pr_status", pr).catch((): Partial<Status> => ({}));

      if (blockers.length > 0) states.push(`#${pr} is blocked by: ${blockers.map(({ detail }) => detail).join("; ")}`);
      if (queue)
        states.push(`#${pr} is in the queue, ${queue.state}${queue.problem ? `: ${queue.problem.detail}` : ""}`);
      if (next && !queue && blockers.length === 0) states.push(`#${pr}: ${next}`);
    }

    return states.length > 0 ? ` (${states.join(". ")})` : "";
  }
}

export async function until(isDone: () => Promise<boolean>, signal: AbortSignal): Promise<void> {
  while (!(await isDone())) await sleep(POLL_MS, undefined, { signal });
}
