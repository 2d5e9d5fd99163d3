import { z } from "zod";
import type { WebhookEvent } from "../../sandbox/index.ts";
import type { QueueScene } from "../../test/merge/queue-scene.ts";
import { MINUTE } from "../../worker/core/time.ts";
import { passes, type Work } from "./work.ts";

export const CI_TIME = 10 * MINUTE;
export const WORKFLOW = "CI";
export const JOB = "test";

const pullPayload = z.object({ pull_request: z.object({ head: z.object({ sha: z.string() }) }) });

interface Run {
  id: number;
  sha: string;
  endsAt: number;
}

/** A workflow on `pull_request`, with one job that takes ten minutes and as many runners as are asked for. */
export class Ci {
  /** Cancelled runs count too. */
  started = 0;
  readonly #scene: QueueScene;
  readonly #work: Work;
  readonly #running: Run[] = [];

  constructor(scene: QueueScene, work: Work) {
    this.#scene = scene;
    this.#work = work;
  }

  get nextEnd(): number {
    return this.#running[0]?.endsAt ?? Infinity;
  }

  async hear({ name, action, payload }: WebhookEvent): Promise<void> {
    if (name !== "pull_request" || (action !== "opened" && action !== "synchronize")) return;

    const { stack, repo } = this.#scene;
    const { sha } = pullPayload.parse(payload).pull_request.head;
    const id = stack.sandbox.startRun({ repo: repo.name, sha, workflow: WORKFLOW });

    this.started++;
    this.#running.push({ id, sha, endsAt: stack.now() + CI_TIME });
    await stack.sandbox.reportJob(id, { name: JOB });
  }

  /** Says whether any run was due. */
  async endDueRuns(): Promise<boolean> {
    const { stack } = this.#scene;
    const due = this.#running.splice(0, this.#running.filter(({ endsAt }) => endsAt <= stack.now()).length);

    for (const { id, sha } of due) {
      const conclusion = (await this.passes(sha)) ? "success" : "failure";
      const { status } = await this.#scene.rest<{ status: string }>("GET", `actions/runs/${id}`);
      if (status === "completed") continue;

      await stack.sandbox.reportJob(id, { name: JOB, conclusion });
      stack.sandbox.finishRun(id);
    }

    return due.length > 0;
  }

  async passes(ref: string): Promise<boolean> {
    return passes(this.#work, await this.#scene.paths(ref));
  }
}
