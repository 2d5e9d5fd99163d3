import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { packageRoot } from "../../client/cli/package.ts";
import { Laptop } from "../support/laptop.ts";
import { startStack } from "../support/stack.ts";

const stack = await startStack();
afterAll(() => stack.close());

const repo = await stack.createRepo();
const SILENT = { code: 0, stdout: "", stderr: "" };

/** A conversation whose host is played here. The real one is in real-hosts.test.ts. */
async function conversation() {
  const [pull, agent] = await Promise.all([repo.openPull(), stack.agent("alice")]);
  const laptop = await Laptop.create(stack, agent.token);

  /** Its process starts at once, and gets its input once `after` has ended. */
  const fire = async (hook_event_name, { role = "listen", env = {}, after, ...input } = {}) => {
    const hook = laptop.launch([process.execPath, "--no-warnings", join(packageRoot, "client/cli/hook.ts"), role], env);
    await after?.();
    hook.closeInput(JSON.stringify({ session_id: "mine", hook_event_name, ...input }));
    return { code: await hook.exited, stdout: hook.stdout, stderr: hook.stderr };
  };
  const call = async (action) => {
    const input = action === "start" ? { announceOnStart: false, debounceMinutes: 0 } : {};
    return [{ type: "text", text: JSON.stringify(await agent.call("pr_monitor", { action, ...pull.ref, ...input })) }];
  };

  /** Starts a monitor, and has its first event delivered. */
  const follow = async () => {
    const waiting = fire("PostToolUse", { tool_response: await call("start") });
    await pull.check("first", "failure");
    expect(await waiting).toMatchObject({ code: 2, stderr: expect.stringMatching(/^\[PR Monitor\].*first/s) });
  };

  return { pull, agent, laptop, fire, call, follow };
}

test("it ends at once, and leaves nothing, where there is nothing to wait for", async () => {
  const { laptop, fire, call } = await conversation();
  const tool_response = await call("start");

  expect(
    await Promise.all([
      fire("Stop"),
      fire("PostToolUse", { tool_response: "The output is too large, and was saved to a file." }),
      fire("PostToolUse", { tool_response, env: { PULLWIRE_TOKEN: undefined } }),
      fire("PostToolUse", { tool_response, env: { PULLWIRE_TOKEN: "pwj_of_a_job" } }),
    ]),
  ).toEqual([SILENT, SILENT, SILENT, SILENT]);
  expect(existsSync(join(laptop.home, ".local"))).toBe(false);
});

test("of several that fire at once, one wakes the conversation, and only for what is new", async () => {
  const { pull, fire, follow } = await conversation();
  await follow();

  const ended = [];
  const hooks = ["UserPromptSubmit", "Stop", "Stop"].map((event) => fire(event).then((result) => ended.push(result)));
  await expect.poll(() => ended, { timeout: 30_000 }).toEqual([SILENT, SILENT]);

  await pull.close();
  await Promise.all(hooks);
  expect(ended[2]).toMatchObject({ code: 2, stderr: expect.stringMatching(/closed/i) });
  expect(ended[2].stderr.match(/\[PR Monitor\]/g)).toHaveLength(1);

  expect(await fire("Stop")).toEqual(SILENT);
});

test("stopping the monitor ends the wait", async () => {
  const { fire, call, follow } = await conversation();
  await follow();

  const waiting = fire("Stop");
  expect(await fire("PostToolUse", { tool_response: await call("stop") })).toEqual(SILENT);
  expect(await waiting).toEqual(SILENT);
});

test("one whose host was killed uses up no event", async () => {
  const { pull, laptop, fire, follow } = await conversation();
  await follow();

  const host = laptop.launch(["sh", "-c", "echo $$"]);
  await host.exited;
  await pull.close();
  await stack.quiet();

  expect(await fire("Stop", { env: { CLAUDE_PID: host.stdout.trim() } })).toEqual(SILENT);
  expect((await fire("SessionStart")).stderr).toMatch(/closed/i);
});

test("one that is slow to start uses up no event of a conversation that has ended meanwhile", async () => {
  const { pull, fire, follow } = await conversation();
  await follow();
  await pull.close();
  await stack.quiet();

  expect(await fire("Stop", { after: () => fire("SessionEnd") })).toEqual(SILENT);
  expect((await fire("SessionStart")).stderr).toMatch(/closed/i);
});

test("a token that is revoked wakes the conversation once", async () => {
  const { laptop, fire, follow } = await conversation();
  await follow();

  const waiting = fire("Stop");
  const name = JSON.parse((await laptop.run(["whoami", "--json"])).stdout).agent.split("/")[1];
  expect(await laptop.run(["token", "revoke", name])).toMatchObject({ code: 0 });

  expect(await waiting).toMatchObject({ code: 2, stderr: expect.stringContaining("Events have stopped") });
  expect(await fire("Stop")).toEqual(SILENT);
});
