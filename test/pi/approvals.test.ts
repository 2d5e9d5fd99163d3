import { rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, expect, test } from "vitest";
import type { Repo } from "../support/repo.ts";
import { startStack } from "../support/stack.ts";
import { signedInHome } from "./connected.ts";
import { callPrompt } from "./model.ts";

const SAVED = ".pi/agent/pullwire.json";

const stack = await startStack();
const policy = { ciGraceSeconds: 0 };
const [repo, elsewhere] = [await stack.createRepo({ policy }), await stack.createRepo({ policy })];
const home = await signedInHome(stack, "alice", repo.name);
const pi = await home.start();

async function mergeable(where: Repo = repo) {
  const pull = await where.openPull({ files: { [`docs/${crypto.randomUUID()}.md`]: "Prose.\n" } });
  await pull.check("test", "success");
  await stack.settle();

  const isMerged = async () => (await stack.alice.rest(`GET /repos/${where.name}/pulls/${pull.number}`)).merged;
  return { input: { pr: pull.url, autonomy: "auto" }, number: pull.number, isMerged };
}

/** Makes a call that must raise the question, and answers it. */
async function asked(tool: string, input: object, choice?: RegExp) {
  const outcome = pi.call(tool, input);
  const dialog = await pi.dialogs.take();
  dialog.answer(choice);
  return { ...(await outcome), question: dialog.title };
}

afterEach(async () => {
  rmSync(join(home.path, SAVED), { force: true });
  await pi.request("new_session");
});

afterAll(async () => {
  await home.close();
  await stack.close();
  expect(pi.errors).toEqual([]);
});

test("an unapproved merge is refused; allowed once, it happens, and the next is asked about again", async () => {
  const pull = await mergeable();
  const input = { pr: pull.number, autonomy: "auto" };

  for (const choice of [/Refuse/, undefined]) {
    const refused = await asked("pr_expedite", input, choice);
    expect(refused).toMatchObject({ isError: true, text: expect.stringContaining("did not approve") });
    expect(refused.question).toMatch(new RegExp(`can merge.*${repo.name}`, "s"));
  }
  expect(await pull.isMerged()).toBe(false);

  await asked("pr_expedite", input, /once/);
  expect(await pull.isMerged()).toBe(true);
  expect((await asked("pr_expedite", input)).isError).toBe(true);
});

test("a proposal needs no approval", async () => {
  const { text } = await pi.call("pr_expedite", { pr: (await mergeable()).number });

  expect(JSON.parse(text).status).toBe("proposed");
});

test("an approval for the conversation covers that repository and operation, and ends with it", async () => {
  await asked("pr_expedite", (await mergeable()).input, /conversation/);

  const second = await mergeable();
  await pi.call("pr_expedite", second.input);
  expect(await second.isMerged()).toBe(true);

  const foreign = await mergeable(elsewhere);
  expect((await asked("pr_expedite", foreign.input)).question).toContain(elsewhere.name);
  await asked("pr_monitor", { action: "start", pr: second.number, autoMerge: true });

  const disguised = `${second.input.pr}/../../../../${elsewhere.name}/pull/${foreign.number}`;
  expect((await pi.call("pr_expedite", { pr: disguised, autonomy: "auto" })).isError).toBe(true);
  expect(await foreign.isMerged()).toBe(false);

  await pi.request("new_session");
  expect((await asked("pr_expedite", second.input)).isError).toBe(true);
});

test("without a UI, a merge is refused until the person has always allowed it", async () => {
  const pull = await mergeable();
  await home.print(callPrompt("pr_expedite", pull.input));
  expect(home.model.turns.all.at(-1)?.last).toMatch(/^Refused.*no UI/);
  expect(await pull.isMerged()).toBe(false);

  const next = await mergeable();
  await asked("pr_expedite", next.input, /Always/);
  expect(home.read(SAVED)).toEqual({
    approvals: [{ server: stack.url, repo: repo.name, operation: "pr_expedite auto" }],
  });

  await home.print(callPrompt("pr_expedite", pull.input));
  expect(await pull.isMerged()).toBe(true);
});

test("a github tool asks before it changes something, and not before it reads", async () => {
  await pi.call("pullwire_tools", { toolsets: ["issue"] });
  const create = { action: "create", repo: repo.name, title: "Flaky\u202E test", body: "x".repeat(5000) };
  const listed = async () => (await pi.call("github_issue", { action: "query", repo: repo.name })).text;

  const { question } = await asked("github_issue", create, /Refuse/);
  expect(question).toMatch(/github_issue create.*title: "Flaky {2}test".*\(4802 more characters\)/s);
  expect(await listed()).not.toContain("Flaky");

  await asked("github_issue", create, /once/);
  expect(await listed()).toContain("Flaky");
});

test("an approved watch wakes the conversation that started it", async () => {
  const pull = await repo.openPull({ files: { "watched.txt": "1\n" } });
  await pi.call("pullwire_tools", { toolsets: ["watch"] });
  const { text } = await asked("github_watch", { action: "start", pr: pull.number }, /once/);
  expect(JSON.parse(text).status).toBe("watching");

  await pull.check("lint", "failure");
  await pi.message(new RegExp(`${repo.name}#${pull.number}\\b`));
});

test("an approval for another server does not count", async () => {
  const approval = { server: "https://other.example.com", repo: repo.name, operation: "pr_expedite auto" };
  home.write(SAVED, { approvals: [approval] });

  expect((await asked("pr_expedite", (await mergeable()).input)).isError).toBe(true);
});
