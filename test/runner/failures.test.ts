import { RequestError } from "@agentclientprotocol/sdk/unstable";
import { afterAll, expect, test } from "vitest";
import { Laptop } from "../support/laptop.ts";
import { startStack } from "../support/stack.ts";
import { ControlledAgent } from "./controlled-agent.ts";
import { RunnerScene } from "./scene.ts";

const stack = await startStack();
afterAll(() => stack.close());

test("an agent that dies, hangs or ends idly has failed a try, and the next starts afresh", async () => {
  const scene = await RunnerScene.create(stack, "bob", { policy: { jobs: { maxTries: 4 } } });
  const agent = await ControlledAgent.create({ capabilities: { loadSession: true } });
  const runner = await scene.run(["--acp", agent.command, "--silence", "3"]);
  await scene.needReview();

  process.kill((await agent.next()).process.pid, "SIGKILL");
  await runner.printed(/Failed .* The agent (was ended by SIGKILL|exited with code 137)/);

  // The clock moves only timers that are more than ten seconds ahead, so this retry comes within ten.
  const hanging = await agent.next();
  await runner.printed(/Failed .* The agent said nothing for 3 s/);
  expect([hanging.session.by, hanging.isRunning]).toEqual(["session/new", false]);

  await stack.advance(60_000);
  (await agent.next()).end();
  await expect.poll(() => scene.outcomes()).toEqual(["failed", "failed", "failed"]);
});

test("a job that has become needless stops its agent, however stubborn, across a restart of the server", async () => {
  const scene = await RunnerScene.create(stack, "bob");
  const agent = await ControlledAgent.create({ stubborn: true });
  const runner = await scene.run(["--acp", agent.command]);
  const pull = await scene.needReview();
  const turn = await agent.next();

  await stack.restart();
  await pull.close();

  await runner.printed(/Cancelled/);
  expect([turn.isCancelled, turn.isRunning, scene.workFolders()]).toEqual([true, false, []]);
});

test("Ctrl-C hands the job back, and a runner that is killed takes its agent with it", async () => {
  const scene = await RunnerScene.create(stack, "bob");
  await scene.needReview();

  const agent = await ControlledAgent.create();
  const first = await scene.run(["--acp", agent.command]);
  const interrupted = await agent.next();
  first.signalGroup("SIGINT");

  expect(await first.exited).toBe(0);
  expect(await scene.outcomes()).toEqual(["handed-back"]);
  expect([interrupted.isCancelled, interrupted.isRunning, scene.workFolders()]).toEqual([true, false, []]);

  const stubborn = await ControlledAgent.create({ stubborn: true });
  const second = await scene.run(["--acp", stubborn.command]);
  const orphan = await stubborn.next();
  second.signal("SIGKILL");

  await expect.poll(() => orphan.isRunning).toBe(false);
  expect(scene.workFolders()).toHaveLength(1);
  await scene.laptop.run(["run", "--once", "--acp", agent.command]);
  expect(scene.workFolders()).toEqual([]);
});

test("an agent that is missing or signed out ends the runner, and costs the job no try", async () => {
  const scene = await RunnerScene.create(stack, "bob");
  await scene.needReview();

  const missing = await scene.laptop.run(["run", "--acp", "no-such-agent --acp"]);
  expect(missing).toMatchObject({ code: 1, stderr: expect.stringMatching(/does not run .*no-such-agent.*not found/) });

  const agent = await ControlledAgent.create();
  agent.refusal = RequestError.authRequired();
  const signedOut = await scene.laptop.run(["run", "--acp", agent.command]);
  expect(signedOut).toMatchObject({ code: 1, stderr: expect.stringContaining("is not signed in") });

  expect(await scene.outcomes()).toEqual(["handed-back", "handed-back"]);
});

test("a fix that could not be pushed is never given to the model", async () => {
  const scene = await RunnerScene.create(stack, "alice");
  await scene.laptop.git("remote", "set-url", "--push", "origin", `${stack.sandbox.url}/${scene.repo.name}.git`);
  const agent = await ControlledAgent.create();
  const runner = await scene.run(["--acp", agent.command]);

  await scene.needFix();
  await runner.printed(/Failed .* cannot push/);
  expect(agent.waiting).toBe(0);
});

test("a runner whose token is revoked, or is not for this repository, ends and says why", async () => {
  const scene = await RunnerScene.create(stack, "bob");
  const agent = await ControlledAgent.create();
  const { token: PULLWIRE_TOKEN } = await stack.agent("bob", { repos: ["acme/widgets"] });

  const limited = await scene.laptop.run(["run", "--acp", agent.command], { PULLWIRE_TOKEN });
  expect(limited).toMatchObject({ code: 1, stderr: expect.stringContaining(scene.repo.name) });

  const runner = await scene.run(["--acp", agent.command]);
  await scene.needReview();
  const turn = await agent.next();
  const { name } = JSON.parse((await scene.laptop.run(["whoami", "--json"])).stdout);
  await scene.laptop.run(["token", "revoke", name]);

  expect(await runner.exited).toBe(1);
  expect(runner.stderr).toContain("does not accept this token");
  expect([turn.isRunning, scene.workFolders()]).toEqual([false, []]);
});

test("wrong usage, and a folder that is no clone, say what to do", async () => {
  const laptop = await Laptop.create(stack, (await stack.agent("bob")).token);
  const refusal = (code, text) => ({ code, stdout: "", stderr: expect.stringContaining(text) });

  expect(await laptop.run(["run"])).toEqual(refusal(2, "name an agent"));
  expect(await laptop.run(["run", "--acp", "a", "--allow", "all"])).toEqual(refusal(2, "Choose from execute"));
  expect(await laptop.run(["run", "--acp", "a"])).toEqual(refusal(1, "is not in a git checkout"));
});
