import type { Agent } from "../support/agent.ts";
import { personHeaders } from "../support/browser.ts";
import type { AgentOptions, Stack } from "../support/stack.ts";

// biome-ignore lint/suspicious/noExplicitAny: a test reads whatever the tool gave
export type Result = Record<string, any>;
type Action = (action: string, input?: Record<string, unknown>) => Promise<Result>;

export interface Worker extends Record<"issue" | "pull" | "build" | "watch", Action> {
  agent: Agent;
  /** The agent's person presses the button. Gives what they were shown, and what the agent then learns. */
  confirm(launch: Result): Promise<{ shown: Result; result: Result }>;
}

/** An agent with the four toolsets. */
export async function withToolsets(stack: Stack, login: string, options: AgentOptions = {}): Promise<Worker> {
  const agent = await stack.agent(login, { toolsets: "all", ...options });
  const tool =
    (name: string): Action =>
    (action, input) =>
      agent.call(`github_${name}`, { action, ...input });

  const confirm: Worker["confirm"] = async ({ launchId }) => {
    const url = `${stack.url}/api/confirmations/${launchId}`;
    const headers = { ...(await personHeaders(stack, login)), "content-type": "application/json" };
    const { digest, shown } = JSON.parse(await (await fetch(url, { headers })).text());

    const pressed = await fetch(`${url}/confirm`, { method: "POST", headers, body: JSON.stringify({ digest }) });
    if (!pressed.ok) throw new Error(await pressed.text());
    return { shown, result: await agent.call("pr_wait", { launchId }) };
  };

  return { agent, confirm, issue: tool("issue"), pull: tool("pull"), build: tool("build"), watch: tool("watch") };
}

export const codes = ({ reasons }: Result): string[] => reasons.map(({ code }: Result) => code);

/** A job's log as the runner writes it. */
export function stamped(lines: string[]): string {
  return lines.map((line) => `2027-01-01T10:00:00.1234567Z ${line}\n`).join("");
}

export const FAILING_LOG = stamped([
  "##[group]Run npm ci",
  "npm ci",
  "##[endgroup]",
  "added 212 packages",
  "##[group]Run npm test",
  "npm test",
  "##[endgroup]",
  "\u001b[31mFAIL\u001b[39m sum.test.js",
  "AssertionError: expected -1 to be 3",
  "##[error]Process completed with exit code 1.",
  "Post job cleanup.",
]);

export const WORKFLOW = `name: CI
on: { push: {}, pull_request: {}, workflow_dispatch: { inputs: { dry: { type: boolean } } } }
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - run: npm test
`;

/** Plays a whole run of CI with one job. */
export async function playRun(
  { sandbox }: Stack,
  place: { repo: string; sha: string; branch?: string; event?: string },
  job: Partial<Parameters<Stack["sandbox"]["reportJob"]>[1]>,
): Promise<{ run: number; job: number }> {
  const run = sandbox.startRun({ ...place, workflow: "CI" });
  const id = await sandbox.reportJob(run, { name: "test", ...job });
  sandbox.finishRun(run);

  return { run, job: id };
}
