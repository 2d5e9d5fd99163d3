import type { Pull } from "../../sandbox/demo/pull.ts";
import type { Agent } from "../support/agent.ts";
import type { NewRepo } from "../support/repo.ts";
import type { Stack } from "../support/stack.ts";

export type Fields = Record<string, unknown>;

export const PATH = "src/cart.ts";
export const MINUTE = 60_000;

export const selfReviewTexts = {
  whatChanged: "The total now includes the discount.",
  howVerified: "Ran the unit tests and tried it by hand.",
  whyReady: "It is small, and nothing else calls it.",
};

/** Forty lines, of which the twentieth is the only one that a pull request changes. */
export function source(twentieth: string): Record<string, string> {
  const lines = Array.from({ length: 40 }, (_, index) => (index === 19 ? twentieth : `const n${index} = ${index};`));

  return { [PATH]: `${lines.join("\n")}\n` };
}

export function blocker(id: string, changes: Fields = {}): Fields {
  return {
    id,
    title: `Fault ${id}`,
    severity: "high",
    confidence: "confirmed",
    scope: "introduced",
    blocking: true,
    path: PATH,
    line: 20,
    evidence: "An empty cart gives NaN.",
    remediation: "Start the sum at zero.",
    ...changes,
  };
}

export function codes(result: Fields): string[] {
  const reasons = result.reasons ?? result.blockers;

  return Array.isArray(reasons) ? reasons.map(({ code }) => code) : [];
}

/** A pull request of alice's with passing CI, and the steps that agents take on it. */
export class Scene {
  readonly stack: Stack;
  readonly pull: Pull;
  readonly author: Agent;

  constructor(stack: Stack, pull: Pull, author: Agent) {
    this.stack = stack;
    this.pull = pull;
    this.author = author;
  }

  static async open(stack: Stack, { policy, files }: NewRepo = {}): Promise<Scene> {
    const repo = await stack.createRepo({ policy, files: { ...source("let total;"), ...files } });
    const pull = await repo.openPull({ files: source("let total = NaN;"), title: "PLANTED title" });
    await pull.check("test", "success");
    await stack.settle();

    return new Scene(stack, pull, await stack.agent("alice"));
  }

  /** An agent whose inbox is read from now on. */
  async reviewer(login: string, name?: string): Promise<Agent> {
    const agent = await this.stack.agent(login, { name });
    await agent.drain();
    return agent;
  }

  call<Result = Fields>(agent: Agent, tool: string, input: Fields = {}): Promise<Result> {
    return agent.call<Result>(tool, { ...this.pull.ref, ...input });
  }

  selfReview(): Promise<Fields> {
    return this.call(this.author, "pr_self_review", { reviewedSha: this.pull.headSha, ...selfReviewTexts });
  }

  async request(reviewers: string[], input: Fields = {}): Promise<Fields> {
    await this.selfReview();
    return this.call(this.author, "review_create", { reviewers, ...input });
  }

  complete(agent: Agent, event: string, input: Fields = {}): Promise<Fields> {
    const review = { event, summary: "PLANTED summary", reviewedSha: this.pull.headSha };
    return this.call(agent, "review_complete", { ...review, ...input });
  }

  enrich(agent: Agent, verdict: string, input: Fields = {}): Promise<Fields> {
    const review = { verdict, summary: "PLANTED opinion", reviewedSha: this.pull.headSha };
    return this.call(agent, "review_enrich", { ...review, ...input });
  }

  async review(agent: Agent, event: string, findings: Fields[] = []): Promise<Fields> {
    await this.call(agent, "review_claim");
    return this.complete(agent, event, { findings });
  }

  async fix(line: string): Promise<void> {
    await this.pull.push(source(line));
    await this.pull.check("test", "success");
    await this.stack.settle();
  }

  async answerFeedback(): Promise<void> {
    const { items } = await this.call<{ items: { thread: string }[] }>(this.author, "pr_monitor", {
      action: "feedback",
    });

    for (const thread of new Set(items.map((item) => item.thread))) {
      await this.call(this.author, "pr_monitor", { action: "reply", thread, body: "PLANTED reply" });
    }
  }

  /** The kinds of the events about this pull request that an agent has not yet read. */
  async kinds(agent: Agent): Promise<string[]> {
    await this.stack.settle();

    return (await agent.drain()).filter(({ pr }) => pr === this.name).map(({ kind }) => kind);
  }

  async blockers(): Promise<string[]> {
    return codes(await this.call(this.author, "pr_status"));
  }

  async queue(agent: Agent, input: Fields = {}): Promise<string[]> {
    const { pulls } = await agent.call<{ pulls: { pr: string }[] }>("review_list", { repo: this.pull.repo, ...input });
    return pulls.map(({ pr }) => pr);
  }

  get name(): string {
    return `${this.pull.repo}#${this.pull.number}`;
  }

  /** Reads a REST route under the repository, in which `#` stands for the pull request's number. */
  get<Body = Fields[]>(path: string): Promise<Body> {
    const route = `GET /repos/${this.pull.repo}/${path.replace("#", String(this.pull.number))}`;
    return this.stack.alice.rest<Body>(route, { per_page: 100 });
  }

  /** The reviews on GitHub, without the empty ones that carry a reply. */
  async reviews(): Promise<{ id: number; state: string; body: string; commit_id: string }[]> {
    const all = await this.get<{ id: number; state: string; body: string; commit_id: string }[]>("pulls/#/reviews");
    return all.filter(({ body }) => body !== "");
  }

  async states(): Promise<string[]> {
    return (await this.reviews()).map(({ state }) => state);
  }

  async requested(): Promise<string[]> {
    const { users, teams } = await this.get<{ users: { login: string }[]; teams: { slug: string }[] }>(
      "pulls/#/requested_reviewers",
    );
    return [...users.map(({ login }) => login), ...teams.map(({ slug }) => slug)];
  }

  async askOnGitHub(...reviewers: string[]): Promise<void> {
    const { repo, number } = this.pull;
    await this.stack.alice.rest(`POST /repos/${repo}/pulls/${number}/requested_reviewers`, { reviewers });
    await this.stack.settle();
  }
}
