import { rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, expect, test } from "vitest";
import { startStack } from "../support/stack.ts";
import { signedInHome } from "./connected.ts";

const stack = await startStack();
const repo = await stack.createRepo();
const pull = await repo.openPull({ files: { "a.txt": "1\n" } });
const home = await signedInHome(stack, "alice", repo.name);
const pi = await home.start();

const context = async () => JSON.parse((await pi.call("pullwire_context")).text);
const offered = () => home.model.turns.all.at(-1)?.tools;

afterEach(async () => {
  await pi.request("new_session");
});

afterAll(async () => {
  await home.close();
  await stack.close();
  expect(pi.errors).toEqual([]);
  for (const turn of home.model.turns.all) expect(JSON.stringify(turn.request)).not.toContain(home.token);
});

test("the first prompt already has the tools, and repo defaults to the checkout's", async () => {
  const { text } = await pi.call("pr_status", { pr: pull.number });

  expect(JSON.parse(text)).toMatchObject({ headSha: pull.headSha });
});

test("further toolsets stay out of the prompt until asked for, and are still there on resuming", async () => {
  expect((await context()).toolsets.toSorted()).toEqual(["merge", "monitor", "review"]);
  expect(offered()).not.toContain("submit_pr_review");
  expect((await pi.call("pullwire_tools", { toolsets: ["humans"] })).text).toMatch(/no toolset "humans".*human/);

  await pi.call("pullwire_tools", { toolsets: ["human"] });
  expect(offered()).toContain("submit_pr_review");

  const sessionPath = await pi.sessionFile();
  await pi.request("new_session");
  await pi.request("switch_session", { sessionPath });
  expect((await context()).toolsets).toContain("human");
});

test("an unknown argument is refused with the nearest valid one", async () => {
  expect(await pi.call("pr_status", { ...pull.ref, headSHA: "abc" })).toMatchObject({
    isError: true,
    text: expect.stringContaining("headSha"),
  });
});

test("the context names the server, the login and the repository", async () => {
  expect(await context()).toMatchObject({ server: stack.url, login: "alice", repository: repo.name, problems: [] });

  await pi.type("/pullwire");
  await pi.notice(/login +alice/);
  await pi.type("/pullwire health");
  await pi.notice(/answered in \d+ ms/);
});

test("a token that is refused is reported, and a new one is picked up without a restart", async () => {
  const file = ".config/pullwire/config.json";
  const working = home.read(file);
  home.write(file, { agents: { pi: { url: stack.url, token: "revoked" } } });
  await pi.request("new_session");

  await pi.notice(/does not accept this token.*login/);
  expect((await context()).problems).toEqual([expect.stringContaining("does not accept this token")]);
  expect(offered()).not.toContain("pr_status");

  home.write(file, working);
  expect((await context()).problems).toEqual([]);
  expect(offered()).toContain("pr_status");
});

test("a project's settings are read only once the person has trusted it", async () => {
  home.write("project/.pullwire.json", { debounceMinuts: 1 });
  expect((await context()).problems).toEqual([]);

  home.write(".pi/agent/trust.json", { [home.project]: true });
  expect((await context()).problems).toEqual([expect.stringContaining('did you mean "debounceMinutes"')]);

  rmSync(join(home.project, ".pullwire.json"));
});
