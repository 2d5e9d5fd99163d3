import { expect } from "vitest";
import type {
  FinishRequest,
  FinishResult,
  HeartbeatResult,
  Job,
  JobAssignment,
  JobList,
  RunnerMessage,
  RunnerOptions,
  TakeRequest,
  TakeResult,
  Usage,
} from "../../worker/contract.ts";
import { Agent } from "../support/agent.ts";
import type { Stack } from "../support/stack.ts";

/** A request to the API. A refusal is thrown with its status. */
export async function request<Result>(
  stack: Stack,
  authorization: string,
  path: string,
  body?: object,
): Promise<Result> {
  const response = await fetch(stack.url + path, {
    method: body ? "POST" : "GET",
    headers: { authorization, "content-type": "application/json" },
    body: JSON.stringify(body),
  });

  const text = await response.text();
  if (!response.ok) throw new Error(`${response.status} ${text}`);
  return JSON.parse(text);
}

/** Speaks a runner's side of the protocol, one step at a time. */
export class TestRunner {
  readonly messages: RunnerMessage[] = [];
  readonly token: string;
  readonly #stack: Stack;
  readonly #options: RunnerOptions;

  constructor(stack: Stack, token: string, options: RunnerOptions) {
    this.#stack = stack;
    this.token = token;
    this.#options = options;
  }

  /** `agent` is `login/name`. */
  static async signIn(stack: Stack, agent: string, options: RunnerOptions): Promise<TestRunner> {
    const [login = "", name = ""] = agent.split("/");
    const { token } = await stack.worker.addAgent({ githubToken: stack.actor(login).token, name });

    return new TestRunner(stack, token, options);
  }

  async connect(): Promise<WebSocket> {
    const query = new URLSearchParams({ runner: JSON.stringify(this.#options) });
    const headers = { authorization: `Bearer ${this.token}` };
    const socket = new WebSocket(`${this.#stack.url.replace("http", "ws")}/events?${query}`, { headers });

    socket.addEventListener("open", () => socket.send("ping"));
    socket.addEventListener("message", ({ data }) => data !== "pong" && this.messages.push(JSON.parse(data)));
    await this.woken();
    return socket;
  }

  /** Waits for this message, and forgets all that came. */
  async woken(message: RunnerMessage = { type: "waiting" }): Promise<void> {
    await expect.poll(() => this.messages, { timeout: 15_000 }).toContainEqual(message);
    this.messages.length = 0;
  }

  ask(changes: Partial<TakeRequest> = {}): Promise<TakeResult> {
    return this.api("/api/jobs/take", { ...this.#options, ...changes });
  }

  /** Lets the Worker come to rest, and takes the job that must then be there. */
  async take(changes: Partial<TakeRequest> = {}): Promise<JobAssignment> {
    await this.#stack.quiet();

    const { assignment, passedOver } = await this.ask(changes);
    if (!assignment) throw new Error(`No job was given: ${JSON.stringify({ passedOver, jobs: await this.jobs() })}`);
    return assignment;
  }

  /** The job's own agent. */
  agentOf({ token }: JobAssignment): Promise<Agent> {
    return Agent.connect(this.#stack.url, token);
  }

  heartbeat({ job, lease }: JobAssignment, usage?: Usage): Promise<HeartbeatResult> {
    return this.api("/api/jobs/heartbeat", { pr: job.pr, lease, usage });
  }

  finish({ job, lease }: JobAssignment, report: Partial<FinishRequest> = {}): Promise<FinishResult> {
    return this.api("/api/jobs/finish", { pr: job.pr, lease, end: "finished", ...report });
  }

  list(): Promise<JobList> {
    return this.api(`/api/jobs?repo=${this.#options.repo}`);
  }

  async jobs(): Promise<Job[]> {
    await this.#stack.settle();

    return (await this.list()).jobs;
  }

  async states(): Promise<string[]> {
    return (await this.jobs()).map(({ state }) => state);
  }

  api<Result>(path: string, body?: object): Promise<Result> {
    return request(this.#stack, `Bearer ${this.token}`, path, body);
  }
}

export function retry(stack: Stack, { pr, id }: Job): Promise<Job> {
  return request(stack, `GitHub ${stack.alice.token}`, "/api/jobs/retry", { pr, id });
}
