import { setTimeout as sleep } from "node:timers/promises";
import type { Connection, Input } from "../../client/local/connection.ts";
import { messageOf } from "../../client/local/errors.ts";
import type { InboxPage, RepositoryDiagnosis, Status } from "../../worker/contract.ts";
import { CHECK, type ScratchPull } from "./scratch-pull.ts";

const LABEL_POLL_MS = 1000;

interface Limits {
  /** For each step. */
  timeoutMs: number;
  signal: AbortSignal;
}

/** A check fails and the agent is woken; it pushes a fix, and the ready label appears. */
export class MainJob {
  readonly #connection: Connection;
  readonly #pull: ScratchPull;
  readonly #limits: Limits;
  #cursor = 0;
  #monitoring = false;

  constructor(connection: Connection, pull: ScratchPull, limits: Limits) {
    this.#connection = connection;
    this.#pull = pull;
    this.#limits = limits;
  }

  async run(): Promise<void> {
    const pull = this.#pull;
    const path = `/api/doctor/repository?${new URLSearchParams({ repo: pull.repo })}`;
    const { readyLabel } = await this.#step(`find ${pull.repo} on the server`, (signal) =>
      this.#connection.api<RepositoryDiagnosis>(path, { signal, timeoutMs: this.#limits.timeoutMs }),
    );

    await this.#step("open a pull request", async () => {
      await pull.open();
      await pull.report("pending");
    });

    await this.#step(`monitor ${pull.repo}#${pull.number}`, async () => {
      this.#monitoring = true;
      const input = { action: "start", debounceMinutes: 0, flushOnCiFailure: true };
      this.#cursor = (await this.#call<{ cursor: number }>("pr_monitor", input)).cursor;
    });

    await this.#step("fail a check, and be woken", async (signal) => {
      await pull.report("failure");
      await this.#report(new RegExp(`CI failed.*${CHECK}`), signal);
    });

    await this.#step("push a fix, and hear that it is ready", async (signal) => {
      await pull.push("second");
      await pull.report("success");
      await this.#report(/now ready/, signal);
    });

    await this.#step("see the ready label on GitHub", async (signal) => {
      const isReady = (label: string): boolean => label.toLowerCase() === readyLabel?.toLowerCase();
      while (!(await pull.labels()).some(isReady)) await sleep(LABEL_POLL_MS, undefined, { signal });
    });
  }

  async stop(): Promise<void> {
    if (this.#monitoring) await this.#call("pr_monitor", { action: "stop" });
  }

  async #step<Result>(name: string, work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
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
        ? `nothing came in ${timeoutMs / 1000} s${await this.#blockers()}`
        : messageOf(cause);
      throw new Error(`Could not ${name}: ${reason}\n\`pullwire doctor ${this.#pull.repo}\` checks the whole chain.`, {
        cause,
      });
    }
  }

  /** Reads only the inbox, so that it is the server that has to notice the change. */
  async #report(pattern: RegExp, signal: AbortSignal): Promise<void> {
    for (;;) {
      const { events, cursor } = await this.#call<InboxPage>("pr_wait", { cursor: this.#cursor }, signal);
      this.#cursor = cursor;
      if (events.some(({ text }) => pattern.test(text))) return;
    }
  }

  async #blockers(): Promise<string> {
    const status = this.#monitoring ? await this.#call<Status>("pr_status", {}).catch(() => undefined) : undefined;

    return status?.blockers.length ? ` (blocked by: ${status.blockers.map(({ detail }) => detail).join("; ")})` : "";
  }

  async #call<Result>(tool: string, input: Input, signal?: AbortSignal): Promise<Result> {
    const { repo, number } = this.#pull;

    return JSON.parse(await this.#connection.call(tool, { repo, pr: number, ...input }, { signal }));
  }
}
