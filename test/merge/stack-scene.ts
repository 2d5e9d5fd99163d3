import type { Files } from "../../sandbox/demo/branch.ts";
import type { Pull } from "../../sandbox/demo/pull.ts";
import type { Stack } from "../support/stack.ts";
import { QueueScene } from "./queue-scene.ts";

interface Listed {
  number: number;
  head: { sha: string; ref: string };
  base: { ref: string };
}

/** Each layer rewrites the line of the one below it. */
export const sameLine = (count: number): Files[] =>
  Array.from({ length: count }, (_, at) => ({ "app.txt": `layer ${at + 1}\n` }));

export const ownFiles = (count: number): Files[] =>
  Array.from({ length: count }, (_, at) => ({ [`src/layer-${at + 1}.txt`]: "new\n" }));

/** A stack of green pull requests, bottom first, and a CI that passes whatever else is pushed. */
export class StackScene {
  readonly queue: QueueScene;
  readonly layers: Pull[] = [];
  /** The branch of each head that CI has run on since the layers were opened. */
  readonly runs: string[] = [];
  readonly #tested = new Set<string>();

  private constructor(queue: QueueScene) {
    this.queue = queue;
  }

  static async create(
    stack: Stack,
    changes: Files[],
    options: Parameters<typeof QueueScene.create>[1] = {},
  ): Promise<StackScene> {
    const files = { "app.txt": "start\n" };
    const scene = new StackScene(await QueueScene.create(stack, { files, ...options }));

    for (const files of changes) {
      const branch = `layer-${scene.layers.length + 1}`;
      const pull = await scene.queue.repo.openPull({ files, branch, base: scene.layers.at(-1)?.branch });
      await pull.check("test", "success");
      scene.#tested.add(pull.headSha);
      scene.layers.push(pull);
    }
    return scene;
  }

  /** Top first, so that the bottom one cannot merge before the rest are watched. */
  async monitor(pulls = this.layers, autoMerge = true): Promise<void> {
    for (const pull of pulls.toReversed())
      await this.queue.agent.call("pr_monitor", { action: "start", ...pull.ref, autoMerge });

    await this.queue.stack.quiet();
  }

  async makeNative(): Promise<void> {
    await this.queue.rest("POST", "stacks", { pull_requests: this.layers.map(({ number }) => number) });
  }

  /** Passes each head that CI has not run on. Says whether there was one. */
  async passNewHeads(): Promise<boolean> {
    const open = await this.queue.rest<Listed[]>("GET", "pulls", { per_page: 100 });
    const untested = open.filter(({ head }) => !this.#tested.has(head.sha));

    for (const { head } of untested) {
      this.#tested.add(head.sha);
      this.runs.push(head.ref);
      await this.layers[0]?.check("test", "success", { sha: head.sha });
    }

    await this.queue.stack.quiet();
    return untested.length > 0;
  }

  /** Plays CI until nothing more is pushed. */
  async runCi(): Promise<void> {
    await this.queue.stack.quiet();
    while (await this.passNewHeads());
  }

  read({ number }: Pull): Promise<Listed & { merged: boolean; commits: number; changed_files: number }> {
    return this.queue.rest("GET", `pulls/${number}`);
  }

  merged(): Promise<boolean[]> {
    return this.queue.merged(this.layers);
  }

  async text(path: string, ref = "main"): Promise<string> {
    return atob((await this.queue.rest<{ content: string }>("GET", `contents/${path}`, { ref })).content);
  }

  /** What the agent was woken for, other than a merge. */
  async wakes(): Promise<string[]> {
    return (await this.queue.told()).filter((text) => !text.includes("It is merged"));
  }
}
