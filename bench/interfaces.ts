import { execFile } from "node:child_process";
import { mkdtempDisposable } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { packageRoot } from "../client/cli/package.ts";
import type { Pull } from "../sandbox/demo/pull.ts";
import { PiHome } from "../test/pi/home.ts";
import type { Agent } from "../test/support/agent.ts";
import type { Stack } from "../test/support/stack.ts";
import type { Scene } from "./scene.ts";
import type { Step } from "./steps.ts";

export const run = promisify(execFile);
export const BUILT_CLI = join(packageRoot, "dist/cli/main.js");

/** A result, and how long the caller waited for it. */
export interface Answer {
  text: string;
  ms: number;
}

export type Call = (step: Step) => Promise<Answer>;

export interface Place {
  agent: Agent;
  /** A clean checkout of the scene's pull request. */
  cwd: string;
  env: Record<string, string>;
  cleanup: AsyncDisposableStack;
}

/** One way in which an agent reaches the server. */
export type Interface = (place: Place) => Promise<Call>;

export async function answerOf(ask: () => Promise<string>): Promise<Answer> {
  const start = performance.now();
  const text = await ask();

  return { text, ms: performance.now() - start };
}

function through(client: Client): Call {
  return ({ tool, input }) =>
    answerOf(async () => {
      const { content } = await client.callTool({ name: tool, arguments: input });

      return content.map((block) => (block.type === "text" ? block.text : "")).join("");
    });
}

export function command({ cwd, env }: Place, ...args: string[]): Promise<Answer> {
  return answerOf(
    async () => (await run(process.execPath, [BUILT_CLI, ...args], { cwd, env, maxBuffer: 2 ** 26 })).stdout,
  );
}

export const remote: Interface = async ({ agent }) => through(agent.client);

export const bridge: Interface = async ({ cwd, env, cleanup }) => {
  const client = new Client({ name: "bench", version: "1" });
  const args = [BUILT_CLI, "mcp", "--toolsets", "all"];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd, env, stderr: "ignore" }));
  cleanup.defer(() => client.close());

  return through(client);
};

export const cli: Interface = async (place) => (step) =>
  command(place, "tool", step.tool, "--input", JSON.stringify(step.input));

/** Pi's time runs from the start of the tool's execution to its end, and leaves out the model. */
export const pi: Interface = async ({ cwd, env, cleanup }) => {
  const home = await PiHome.create();
  cleanup.defer(() => home.close());

  const started = await home.start({ cwd, env: { ...env, HOME: home.path } });
  await started.call("pullwire_tools", { toolsets: ["human", "issue", "pull", "build", "watch"] });

  // The person approves whatever is asked. A wait for a dialog that never comes times out, and begins again.
  const approve = (): void =>
    void started.dialogs
      .take()
      .then(
        (dialog) => dialog.answer(/once/i),
        () => {},
      )
      .then(() => cleanup.disposed || approve());
  approve();

  return ({ tool, input }) => started.call(tool, input);
};

/** Clones the scene's pull request into a temporary directory, and gives its path. */
export async function checkOut(
  { stack, pull }: { stack: Stack; pull: Pick<Pull, "repo" | "branch"> },
  cleanup: AsyncDisposableStack,
): Promise<string> {
  const { path } = cleanup.use(await mkdtempDisposable(join(tmpdir(), "pullwire-bench-")));
  const url = new URL(`/${pull.repo}.git`, stack.sandbox.url);
  Object.assign(url, { username: "alice", password: stack.alice.token });

  await run("git", ["clone", "--quiet", "--branch", pull.branch, url.href, path]);
  return path;
}

/** Signs in a new agent of this login's, on a machine of its own. */
export async function placeOf(stack: Stack, login: string, cwd: string, cleanup: AsyncDisposableStack): Promise<Place> {
  const home = cleanup.use(await mkdtempDisposable(join(tmpdir(), "pullwire-bench-")));
  const agent = await stack.agent(login, { toolsets: "all" });
  const env = {
    PATH: String(process.env.PATH),
    HOME: home.path,
    BROWSER: "none",
    PULLWIRE_URL: stack.url,
    PULLWIRE_TOKEN: agent.token,
  };

  return { agent, cwd, env, cleanup };
}

/** A quick refusal must never pass for a quick success. */
export function expected(what: string, answer: Answer | undefined, gives: RegExp): Answer {
  if (!answer || !gives.test(answer.text)) throw new Error(`${what} gave ${answer?.text.slice(0, 800)}`);

  return answer;
}

/** Signs in an agent for each of the scene's people, and gives one call that picks among them. */
export async function connect(
  scene: Scene,
  open: Interface,
  cleanup: AsyncDisposableStack,
  cwd = packageRoot,
): Promise<Call> {
  const { stack, pull, trivial, upgrade } = scene;
  const calls = new Map<string, Call>();

  for (const login of ["alice", "bob", "carol"]) {
    const place = await placeOf(stack, login, cwd, cleanup);

    // The targets are for a pull request that was read before, and leave out the access check.
    for (const { ref } of [pull, trivial, upgrade]) await place.agent.call("pr_status", ref);
    calls.set(login, await open(place));
  }

  return async (step) =>
    expected(`${step.tool} ${JSON.stringify(step.input)}`, await calls.get(step.by ?? "alice")?.(step), step.gives);
}
