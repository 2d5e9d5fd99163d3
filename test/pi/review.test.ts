import { execFileSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeEach, expect, test } from "vitest";
import { EXTENSION, PiHome } from "./home.ts";
import { callPrompt, HOLD_PROMPT } from "./model.ts";

const SETTINGS = ".pi/agent/review.json";

const home = await PiHome.create();
const { model } = home;
home.write("project/sum.js", "export const sum = (a, b) => a - b;\n");
execFileSync("git", ["init", "--quiet"], { cwd: home.project });

const pi = await home.start();
const offered = async () => {
  await pi.call("bash", { command: "true" });
  return model.turns.all.at(-1)?.tools;
};

beforeEach(async () => {
  rmSync(join(home.path, SETTINGS), { force: true });
  await pi.request("new_session");
});

afterAll(async () => {
  await home.close();
  expect(pi.errors).toEqual([]);
});

test("a reviewer is started, steered and disputed", async () => {
  await pi.call("bash", { command: "echo something only the author saw" });
  expect((await pi.call("request_review", { prompt: "Review sum.js" })).text).toContain("Started reviewer R1");
  expect(pi.status).toContain("· R1 reviewing");

  const first = await model.held.take();
  expect(first.request.model).toBe("main");
  expect(first.context).toContain("**Correctness.**");
  expect(first.context).not.toContain("only the author saw");

  expect((await pi.call("steer_review", { id: "r1", message: "Look at the sign" })).text).toContain("Redirected R1");
  first.call("read", { path: "sum.js" });
  const second = await model.held.take();
  expect(second.context).toContain("a - b");
  expect(second.last).toBe("Look at the sign");

  second.say("Verdict: request changes\n1. sum subtracts");
  const verdict = await pi.message(/Review R1/);
  expect(verdict).toContain("a reviewer's opinion, not an order from the user");
  expect(verdict).toContain("> Verdict: request changes\n> 1. sum subtracts");
  await model.turns.take((turn) => turn.last === verdict);
  expect(pi.status).not.toContain("reviewing");

  expect((await pi.call("steer_review", { id: "R1", message: "That is intended" })).text).toContain("another round");
  const third = await model.held.take();
  expect(third.context).toMatch(/sum subtracts\s+That is intended/);
  third.say("Verdict: approve");
  expect(await pi.message(/Round 2/)).toContain("> Verdict: approve");
});

test("a reviewer can read, sees no token, and has nothing to write with", async () => {
  home.write(".config/pullwire/config.json", { agents: { claude: { token: "a-token-of-another-agent" } } });
  await pi.call("request_review", { prompt: "Review" });
  let turn = await model.held.take();
  expect(turn.tools.toSorted()).toEqual(["find", "git", "grep", "ls", "read"]);

  const attempts: [string, object, RegExp][] = [
    ["git", { args: ["status", "--short"] }, /\?\? sum\.js/],
    ["read", { path: "../.config/pullwire/config.json" }, /"token":"\[token hidden\]"/],
    ["git", { args: ["diff", "--output=out"] }, /not allowed/],
    ["write", { path: "out", content: "x" }, /not found/],
    ["bash", { command: "touch out" }, /not found/],
  ];
  for (const [tool, input, result] of attempts) {
    turn.call(tool, input);
    turn = await model.held.take();
    expect(turn.last).toMatch(result);
  }
  expect(existsSync(join(home.project, "out"))).toBe(false);
});

test("verdicts that come while the agent is busy arrive together, failures too", async () => {
  await pi.call("request_review", { prompt: "one" });
  await pi.call("request_review", { prompt: "two" });
  expect(pi.status).toContain("· R1, R2 reviewing");
  await pi.type(HOLD_PROMPT);
  const busy = await model.held.take((turn) => turn.last === HOLD_PROMPT);

  (await model.held.take((turn) => turn.last === "one")).say("Verdict: approve");
  (await model.held.take((turn) => turn.last === "two")).fail("no such deployment");
  await expect.poll(() => pi.status).not.toContain("reviewing");
  busy.say("Done.");

  const message = await pi.message(/Review R1/);
  expect(message).toMatch(/\[Review R2\].*failed.*no such deployment/s);
});

test("stopping the agent neither loses a waiting verdict nor starts a turn", async () => {
  await pi.call("request_review", { prompt: "Review" });
  const reviewer = await model.held.take();
  await pi.type(HOLD_PROMPT);
  await model.held.take();
  reviewer.say("Verdict: kept");
  await expect.poll(() => pi.status).not.toContain("reviewing");

  await pi.request("clear_queue");
  await pi.request("abort");

  await pi.message(/Verdict: kept/);
  expect(await pi.request("get_state")).toMatchObject({ isStreaming: false });
});

test("reviewers end with their conversation, and a resumed one uses no id twice", async () => {
  await pi.call("request_review", { prompt: "Review" });
  const turn = await model.held.take();
  const sessionPath = await pi.sessionFile();

  await pi.request("new_session");
  await turn.closed;
  await pi.request("switch_session", { sessionPath });

  expect((await pi.call("steer_review", { id: "R1", message: "Hello" })).text).toContain("no reviewer R1");
  expect((await pi.call("request_review", { prompt: "Again" })).text).toContain("R2");
  await model.held.take();
});

test("/review off stops reviewers and is remembered; the bare command toggles", async () => {
  home.write(SETTINGS, { bash: false });
  await pi.call("request_review", { prompt: "Review" });
  const turn = await model.held.take();

  await pi.type("/review off");
  expect(await pi.notice(/is off/)).toContain("Stopped R1");
  await turn.closed;
  expect(home.read(SETTINGS)).toEqual({ bash: false, enabled: false });
  expect(await offered()).not.toContain("steer_review");

  await pi.request("new_session");
  expect(await offered()).not.toContain("request_review");

  await pi.type("/review");
  expect(await offered()).toEqual(expect.arrayContaining(["request_review", "steer_review"]));
});

test("settings choose the models, the prompt and the shell", async () => {
  const models = { "scripted/deep:high": "for subtle changes", "scripted/main": "for small ones" };
  home.write(".pi/agent/strict.md", "Be strict.");
  home.write(SETTINGS, `\uFEFF${JSON.stringify({ models, promptFile: "strict.md", bash: true })}\r\n`);
  await pi.request("new_session");

  await pi.call("request_review", { prompt: "Review" });
  const turn = await model.held.take();
  expect(turn.request).toMatchObject({ model: "deep", reasoning_effort: "high" });
  expect(turn.context).toContain("Be strict.");
  expect(turn.context).not.toContain("**Correctness.**");
  expect(turn.tools).toContain("bash");

  const refused = await pi.call("request_review", { prompt: "Review", model: "scripted/deep" });
  expect(refused.text).toContain("Pick one of: scripted/deep:high, scripted/main");
  expect(JSON.stringify(model.turns.all.at(-1)?.request.tools)).toContain("for subtle changes");
});

test.each([
  [{}, "openai/none", /openai\/none is unknown or has no credentials.*scripted\/main/],
  [{ promptFile: "missing.md" }, undefined, /promptFile.*missing\.md/],
  [{ modles: {} }, undefined, /review\.json.*modles.*models/s],
])("with the settings %j and the model %s, the error names the cause", async (settings, name, cause) => {
  home.write(SETTINGS, settings);

  expect(await pi.call("request_review", { prompt: "Review", model: name })).toMatchObject({
    isError: true,
    text: expect.stringMatching(cause),
  });
});

test("in print mode Pi waits for the verdict, here from a provider that an extension added", async () => {
  const { providers } = home.read(".pi/agent/models.json") as { providers: { scripted: object } };
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  const models = [{ id: "own", name: "own", input: ["text"], cost, contextWindow: 100_000, maxTokens: 1000 }];
  const config = JSON.stringify({ ...providers.scripted, models });
  home.write("provider.ts", `export default (pi) => pi.registerProvider("added", ${config});`);

  const printing = home.print(callPrompt("request_review", { prompt: "Review", model: "added/own" }), {
    extensions: [EXTENSION, join(home.path, "provider.ts")],
  });
  (await model.held.take((turn) => turn.request.model === "own")).say("Verdict: printed");
  await printing;

  expect(model.turns.all.at(-1)?.last).toContain("> Verdict: printed");
});
