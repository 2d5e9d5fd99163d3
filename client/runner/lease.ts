import { setTimeout as sleep } from "node:timers/promises";
import type {
  FinishRequest,
  FinishResult,
  Heartbeat,
  HeartbeatResult,
  JobAssignment,
  Usage,
} from "../../worker/contract.ts";
import type { Connection } from "../local/connection.ts";
import { HttpError, messageOf } from "../local/errors.ts";

/** How a try ended, as far as the runner can tell. */
export type Ending = Pick<FinishRequest, "end" | "detail">;

/** The server may read GitHub to judge a try, or to give out a job. */
export const SERVER_TIMEOUT_MS = 50_000;
const FINISH_RETRY_MS = 2000;
/** A runner that was told to stop does not wait out an outage. The lease then lapses by itself. */
const HURRIED_FINISH_MS = 5000;
const MAX_DETAIL_LENGTH = 500;

interface Holder {
  usage(): Usage | undefined;
  /** Whether the agent pushed this commit. */
  pushed(sha: string): Promise<boolean>;
  /** The job is no longer this runner's to work on. */
  stop(ending: Ending): void;
}

/** Whether the same request would be refused again. */
export function isFinal(error: unknown): boolean {
  return error instanceof HttpError && error.status < 500 && error.status !== 429;
}

/** Holds a job by heartbeats, until it is finished. */
export class Lease {
  readonly #connection: Connection;
  readonly #assignment: JobAssignment;
  readonly #holder: Holder;
  readonly #timer: NodeJS.Timeout;
  readonly #startedAt = Date.now();
  /** By the wall clock, which goes on while a laptop sleeps. */
  #renewedAt = Date.now();

  constructor(connection: Connection, assignment: JobAssignment, holder: Holder) {
    this.#connection = connection;
    this.#assignment = assignment;
    this.#holder = holder;
    this.#timer = setInterval(() => void this.renew(), assignment.heartbeatSeconds * 1000);
  }

  async renew(): Promise<void> {
    const { job, checkout, heartbeatSeconds, leaseSeconds, limitSeconds } = this.#assignment;
    const periodMs = heartbeatSeconds * 1000;
    const sentAt = Date.now();

    try {
      const request = { body: this.#heartbeat(), timeoutMs: periodMs / 2 };
      const result = await this.#connection.api<HeartbeatResult>("/api/jobs/heartbeat", request);
      if (result.status === "ended") return this.#holder.stop({ end: "handed-back", detail: result.detail });

      this.#renewedAt = sentAt;
      if (job.kind === "fix" && result.headSha !== checkout.headSha && !(await this.#holder.pushed(result.headSha))) {
        this.#holder.stop({ end: "handed-back", detail: "Someone else pushed to the branch." });
      }
    } catch (error) {
      // The agent must have stopped before the job can be another's, and the next heartbeat would be too late.
      const lapsesSoon = sentAt + periodMs * 1.5 > this.#renewedAt + leaseSeconds * 1000;
      const isOverdue = sentAt > this.#startedAt + limitSeconds * 1000;
      if (isFinal(error) || lapsesSoon || isOverdue) this.#holder.stop({ end: "failed", detail: messageOf(error) });
    }
  }

  /** Reports the try's end, and gives the server's judgement. `hurry` cuts the retries short. */
  async finish({ end, detail }: Ending, hurry: AbortSignal): Promise<FinishResult> {
    const body: FinishRequest = { ...this.#heartbeat(), end, detail: detail?.slice(0, MAX_DETAIL_LENGTH) };
    const giveUpAt = Date.now() + this.#assignment.leaseSeconds * 1000;

    try {
      while (true) {
        try {
          const timeoutMs = hurry.aborted ? HURRIED_FINISH_MS : SERVER_TIMEOUT_MS;
          return await this.#connection.api<FinishResult>("/api/jobs/finish", { body, timeoutMs });
        } catch (error) {
          if (isFinal(error) || hurry.aborted || Date.now() > giveUpAt) throw error;
          await sleep(FINISH_RETRY_MS, undefined, { signal: hurry }).catch(() => undefined);
        }
      }
    } finally {
      clearInterval(this.#timer);
    }
  }

  #heartbeat(): Heartbeat {
    const usage = this.#holder.usage();
    const isReported = usage && Object.keys(usage).length > 0;

    return { pr: this.#assignment.job.pr, lease: this.#assignment.lease, usage: isReported ? usage : undefined };
  }
}
