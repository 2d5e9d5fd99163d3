import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { shellLine } from "../../client/cli/hosts/set-up.ts";
import { packageRoot } from "../../client/cli/package.ts";
import { KNOWN_AGENTS } from "../../client/runner/agents.ts";
import { stories } from "../../sandbox/demo/stories.ts";
import { Laptop } from "../support/laptop.ts";
import { startStack } from "../support/stack.ts";
import { runWorkflow } from "./actions-machine.ts";
import { RunnerScene } from "./scene.ts";

const stack = await startStack();
afterAll(() => stack.close());

const WORKFLOW = ".github/workflows/pullwire.yml";
const POLICY = ".github/pullwire.yml";

async function emptyCheckout() {
  const laptop = await Laptop.create(stack);
  await laptop.git("init", "--quiet");
  mkdirSync(join(laptop.project, ".github"));

  return {
    write: (...args) => laptop.run(["workflow", "--url", "pullwire.example.com", ...args]),
    path: (file) => join(laptop.project, file),
  };
}

test.each([
  ...Object.keys(KNOWN_AGENTS).map((name) => [["--with", name]]),
  [
    [
      "--acp",
      "agent --say 'a: b' #1",
      "--adopt",
      "--allow",
      "execute",
      "--env",
      "KEY",
      "--login",
      "a-b",
      "--login",
      "c",
    ],
  ],
])("actionlint accepts the workflow for %j", async (args) => {
  const { write, path } = await emptyCheckout();
  expect(await write(...args)).toMatchObject({ code: 0, stderr: "" });

  expect(await promisify(execFile)("actionlint", [path(WORKFLOW)])).toEqual({ stdout: "", stderr: "" });
});

test("the command keeps the policy's own lines, a workflow that was edited, and both files on a mistake", async () => {
  const { write, path } = await emptyCheckout();
  const read = (file) => readFileSync(path(file), "utf8");

  writeFileSync(path(POLICY), "reviewers: [bob\n");
  expect(await write("--with", "claude")).toMatchObject({ code: 1, stderr: expect.stringContaining(POLICY) });
  expect(() => read(WORKFLOW)).toThrow("ENOENT");

  const policy = "# Ours\nreviewers: [bob]\njobs:\n  maxTries: 2 # enough\n";
  writeFileSync(path(POLICY), policy);
  expect((await write("--with", "claude")).stdout).toMatch(/PULLWIRE_TOKEN.*PULLWIRE_PUSH_TOKEN.*ANTHROPIC_API_KEY/s);
  expect(read(POLICY)).toBe(`${policy}  workflow: pullwire.yml\n`);

  expect(await write("--with", "codex")).toMatchObject({ code: 1, stderr: expect.stringContaining("--force") });
  expect(read(WORKFLOW)).toContain("--with claude");
  await write("--with", "codex", "--force");
  expect(read(WORKFLOW)).toContain("--with codex");
});

test("with no runner, the workflow reviews a pull request, fixes it and reviews it again", {
  timeout: 240_000,
}, async () => {
  const [story] = stories;
  const agent = shellLine(["node", join(packageRoot, "sandbox/demo/acp-agent.ts"), JSON.stringify(story)]);
  const scene = await RunnerScene.create(stack, "alice");

  await scene.laptop.run(["workflow", "--acp", agent, "--login", "bob"]);
  await scene.laptop.git("add", ".");
  await scene.laptop.git(
    "-c",
    "user.name=alice",
    "-c",
    "user.email=alice@example.com",
    "commit",
    "-m",
    "Add the workflow",
  );
  await scene.laptop.git("push");

  const dispatches = [];
  onTestFinished(
    stack.sandbox.onEvent(({ name, payload }) => name === "workflow_dispatch" && dispatches.push(payload)),
  );

  const secrets = {
    PULLWIRE_TOKEN: scene.token,
    PULLWIRE_TOKEN_BOB: (await stack.agent("bob")).token,
    PULLWIRE_PUSH_TOKEN: stack.alice.token,
  };
  const workflow = readFileSync(join(scene.laptop.project, WORKFLOW), "utf8");
  const play = (inputs) =>
    runWorkflow(stack, { repo: scene.repo.name, workflow, inputs, secrets, token: stack.carol.token });

  const playNext = async (kind) => {
    const { ref, inputs } = await vi.waitUntil(() => dispatches.shift(), { timeout: 20_000 });
    expect([ref, inputs.kind]).toEqual(["refs/heads/main", kind]);
    expect(await play(inputs)).toContain(`${kind}: Done`);
    return inputs;
  };

  const pull = await scene.repo.openPull({ files: { [story.path]: story.first } });
  await pull.check("test", "success");
  await scene.monitor(pull);
  await scene.askForReview(pull);

  await playNext("review");
  await playNext("fix");
  expect(await scene.headOf(pull)).toBe(`Fix: ${story.flaws[0].title}`);

  await (await stack.alice.pull(pull.number, pull.repo)).check("test", "success");
  const last = await playNext("review");
  expect((await scene.reviews(pull)).filter((review) => review.startsWith("bob"))).toEqual([
    "bob CHANGES_REQUESTED",
    "bob APPROVED",
  ]);

  expect(await play(last)).toContain("There is no job to take.");
});
