import { expect } from "vitest";
import type { Files } from "../../sandbox/demo/branch.ts";
import type { Pull } from "../../sandbox/demo/pull.ts";
import type { Queues } from "../../worker/contract.ts";
import type { Agent } from "../support/agent.ts";
import type { Repo } from "../support/repo.ts";
import type { Stack } from "../support/stack.ts";

export const MINUTE = 60_000;

interface Listed {
  number: number;
  body: string;
  head: { ref: string };
}

export interface OpenBatch {
  pull: Pull;
  members: number[];
}

export function requiring(check: string, strict = false): object {
  const parameters = { strict_required_status_checks_policy: strict, required_status_checks: [{ context: check }] };

  return { type: "required_status_checks", parameters };
}

export function oneApproval(dismissStale: boolean): object {
  const parameters = {
    required_approving_review_count: 1,
    dismiss_stale_reviews_on_push: dismissStale,
    require_code_owner_review: false,
    require_last_push_approval: false,
    required_review_thread_resolution: false,
  };

  return { type: "pull_request", parameters };
}

/** A repository with auto-merge allowed, one agent, and a CI that the test plays. */
export class QueueScene {
  readonly stack: Stack;
  readonly repo: Repo;
  readonly agent: Agent;
  /** The members of each batch that CI has run on. */
  readonly runs: number[][] = [];

  private constructor(stack: Stack, repo: Repo, agent: Agent) {
    this.stack = stack;
    this.repo = repo;
    this.agent = agent;
  }

  static async create(
    stack: Stack,
    { policy = {}, rules = [], files }: { policy?: object; rules?: object[]; files?: Files } = {},
  ): Promise<QueueScene> {
    const repo = await stack.createRepo({
      policy: { autoMerge: true, ciGraceSeconds: 0, announceOnStart: false, ...policy },
      files,
    });
    const scene = new QueueScene(stack, repo, await stack.agent("alice"));

    if (rules.length > 0) await scene.addRuleset("~DEFAULT_BRANCH", rules);
    return scene;
  }

  async addRuleset(branches: string, rules: object[], { adminsBypass = false } = {}): Promise<{ id: number }> {
    const conditions = { ref_name: { include: [branches], exclude: [] } };

    return this.rest("POST", "rulesets", {
      name: branches,
      target: "branch",
      enforcement: "active",
      conditions,
      rules,
      bypass_actors: adminsBypass ? [{ actor_type: "RepositoryRole", actor_id: 5 }] : [],
    });
  }

  /** Opens pull requests that passed `checks`, then moves the base on, so that none was tested on its tip. */
  async green(changes: number | Files[], checks = ["test"]): Promise<Pull[]> {
    const pulls: Pull[] = [];

    for (const files of typeof changes === "number" ? Array.from({ length: changes }, () => undefined) : changes) {
      const pull = await this.repo.openPull({ files });
      for (const name of checks) await pull.check(name, "success");
      pulls.push(pull);
    }

    await this.repo.push({ [`moved/${pulls[0]?.number}.txt`]: "moved\n" });
    return pulls;
  }

  /** Turns auto-merge on for each in order, and lets the queue open its batches. */
  async enqueue(pulls: Pull[]): Promise<void> {
    for (const pull of pulls) {
      await this.agent.call("pr_monitor", { action: "start", ...pull.ref, autoMerge: true });
      await expect.poll(() => this.#entered()).toContain(pull.number);
    }

    await this.stack.quiet();
  }

  /** Those that are in a queue, or have been. Asking costs GitHub nothing. */
  async #entered(): Promise<number[]> {
    const headers = { authorization: `Bearer ${this.agent.token}` };
    const response = await fetch(`${this.stack.url}/api/queues?repo=${this.repo.name}`, { headers });
    const { queues } = (await response.json()) as Queues;

    return queues.flatMap(({ members, departures }) => [...members, ...departures].map(({ number }) => number));
  }

  /** Oldest first. */
  async batches(): Promise<OpenBatch[]> {
    const open = await this.rest<Listed[]>("GET", "pulls", { direction: "asc", per_page: 100 });
    const batches = open.filter(({ head }) => head.ref.startsWith("pullwire/queue/"));

    return Promise.all(
      batches.map(async ({ number, body }) => ({
        pull: await this.stack.alice.pull(number, this.repo.name),
        members: [...body.matchAll(/^- #(\d+)/gm)].map(([, member]) => Number(member)),
      })),
    );
  }

  /** Ends CI on each open batch. It fails where the tree has all of `clashing`. */
  async runCi(...clashing: string[]): Promise<void> {
    for (const { pull, members } of await this.batches()) {
      const paths = await this.paths(pull.headSha);
      const fails = clashing.length > 0 && clashing.every((path) => paths.includes(path));

      this.runs.push(members);
      await pull.check("test", fails ? "failure" : "success");
    }

    await this.stack.quiet();
  }

  async paths(ref = "main"): Promise<string[]> {
    const { tree } = await this.rest<{ tree: { path: string }[] }>("GET", `git/trees/${ref}`, { recursive: 1 });

    return tree.map(({ path }) => path);
  }

  /** Which of these are merged. */
  merged(pulls: Pull[]): Promise<boolean[]> {
    return Promise.all(
      pulls.map(async ({ number }) => (await this.rest<{ merged: boolean }>("GET", `pulls/${number}`)).merged),
    );
  }

  async queueBranches(): Promise<string[]> {
    const refs = await this.rest<{ ref: string }[]>("GET", "git/matching-refs/heads/pullwire/");

    return refs.map(({ ref }) => ref);
  }

  status(pull: Pull): Promise<Record<string, unknown>> {
    return this.agent.call("pr_status", pull.ref);
  }

  /** The texts of the events that the agent has not read yet. */
  async told(): Promise<string[]> {
    return (await this.agent.drain()).map(({ text }) => text);
  }

  rest<Body>(method: string, path: string, params: Record<string, unknown> = {}): Promise<Body> {
    return this.stack.alice.rest(`${method} /repos/${this.repo.name}/${path}`, params);
  }
}
