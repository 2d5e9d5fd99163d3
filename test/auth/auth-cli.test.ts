import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Agent } from "../support/agent.ts";
import { launchBrowser, noBrowser, signedInPage } from "../support/browser.ts";
import { Laptop } from "../support/laptop.ts";
import { type Stack, startStack } from "../support/stack.ts";

async function linkFrom(launched) {
  await expect.poll(() => launched.stderr).toMatch(/http\S+\n/);
  return /http\S+/.exec(launched.stderr)[0];
}

describe.skipIf(noBrowser)("with a GitHub App", () => {
  let stack: Stack;
  let browser: Browser;

  beforeAll(async () => {
    [stack, browser] = await Promise.all([startStack(), launchBrowser()]);
  });
  afterAll(() => Promise.all([stack.close(), browser.close()]));

  test("login goes through the browser, where only the person can tick merge, and logout revokes", async () => {
    const laptop = await Laptop.create(stack);
    const login = laptop.start(["login", `${stack.url}/mcp`, "--scopes", "merge"]);

    const page = await browser.newPage();
    await page.goto(await linkFrom(login));
    await page.getByRole("button", { name: "bob" }).click();
    const merge = page.getByRole("checkbox", { name: /^Merge/ });
    expect(await merge.isChecked()).toBe(false);
    await merge.check();
    await page.getByRole("button", { name: "Allow" }).click();

    await page.getByRole("heading", { name: "Connected" }).waitFor();
    expect(await login.exited).toBe(0);
    expect((await laptop.run(["whoami"])).stdout).toContain(`bob/cli at ${stack.url}: read, write, merge`);

    const { token } = JSON.parse(await readFile(join(laptop.home, ".config/pullwire/config.json"), "utf8")).agents.cli;
    expect((await laptop.run(["logout"])).code).toBe(0);
    expect((await fetch(`${stack.url}/api/me`, { headers: { authorization: `Bearer ${token}` } })).status).toBe(401);
  });

  test("a token is not minted when the person cancels", async () => {
    const laptop = await Laptop.create(stack, (await stack.agent("carol")).token);
    const create = laptop.start(["token", "create", "child"]);

    const page = await signedInPage(browser, stack, "carol", { path: await linkFrom(create) });
    await page.getByRole("button", { name: "Cancel" }).click();

    expect([await create.exited, create.stdout]).toEqual([1, ""]);
    expect((await laptop.run(["token", "list"])).stdout).not.toContain("child");
  });

  test("unfreeze waits for the person", async () => {
    const laptop = await Laptop.create(stack, (await stack.agent("alice")).token);
    await laptop.run(["freeze", "acme/widgets", "--reason", "<b>release</b>"]);
    const unfreeze = laptop.start(["unfreeze", "acme/widgets"]);

    const page = await signedInPage(browser, stack, "alice", { path: await linkFrom(unfreeze) });
    await page.getByText("<b>release</b>").waitFor();
    await page.getByRole("button", { name: "Unfreeze" }).click();

    expect([await unfreeze.exited, unfreeze.stdout]).toEqual([0, "The freeze on acme/widgets is lifted.\n"]);
  });
});

describe("with a token and no App", () => {
  let stack: Stack;

  beforeAll(async () => {
    stack = await startStack({ mode: "token" });
  });
  afterAll(() => stack.close());

  test("people sign in with their own token, which this machine does not keep and their agent acts with", async () => {
    const pull = await (await stack.createRepo()).openPull({ files: { "a.txt": "1\n" } });
    const laptop = await Laptop.create(stack);
    const env = { GITHUB_TOKEN: `${stack.bob.token}\n` };

    expect((await laptop.run(["login", stack.url], env)).stderr).toContain("Add --with-token");
    expect((await laptop.run(["login", stack.url, "--with-token"], env)).stdout).toContain("as bob/cli");
    expect(await readFile(join(laptop.home, ".config/pullwire/config.json"), "utf8")).not.toContain(stack.bob.token);

    const created = await laptop.run(["token", "create", "ci", "--with-token", "--repo", pull.repo], env);
    const agent = await Agent.connect(stack.url, created.stdout.trim());
    await agent.call("pr_monitor", { action: "start", ...pull.ref });
    await agent.call("pr_monitor", { action: "reply", ...pull.ref, body: "On it." });
    await agent.close();

    expect(await stack.alice.rest(`GET /repos/${pull.repo}/issues/1/comments`)).toMatchObject([
      { user: { login: "bob" } },
    ]);
    expect((await laptop.run(["token", "list"])).stdout).toMatch(new RegExp(`ci +read,write +${pull.repo} +\\S+ +1`));
    expect((await laptop.run(["token", "revoke", "ci"])).stdout).toBe("Revoked ci.\n");

    const [link] = /http\S+/.exec((await laptop.run(["dashboard"], env)).stdout);
    const cookie = (await fetch(link, { redirect: "manual" })).headers.get("set-cookie").split(";")[0];
    const board = await (await fetch(`${stack.url}/api/dashboard`, { headers: { cookie } })).json();
    expect(board.pulls).toMatchObject([{ repo: pull.repo }]);
  });

  test("a second machine cuts the first off only when told to", async () => {
    const [laptop, desktop] = await Promise.all([Laptop.create(stack), Laptop.create(stack)]);
    const login = (machine, ...args) =>
      machine.run(["login", stack.url, "--with-token", ...args], { GITHUB_TOKEN: stack.carol.token });

    await login(laptop);
    expect((await login(desktop)).stderr).toContain("already have an agent named cli");
    expect((await login(desktop, "--name", "desktop")).stdout).toContain("as carol/desktop");
    expect((await login(desktop, "--scopes", "read")).stdout).toContain("as carol/desktop: read in");
    expect((await laptop.run(["whoami"])).stdout).toContain("carol/cli");

    await login(desktop, "--name", "cli", "--replace");
    expect((await laptop.run(["whoami"])).stderr).toContain("does not accept this token");
  });

  test("a stranger, or a token that GitHub refuses, is told why", async () => {
    const laptop = await Laptop.create(stack);
    const login = (GITHUB_TOKEN) => laptop.run(["login", stack.url, "--with-token"], { GITHUB_TOKEN });

    expect((await login(stack.sandbox.addUser("dave"))).stderr).toContain("dave has access to no repository");
    expect((await login("ghp_expired")).stderr).toContain("GitHub does not accept");
    expect(await (await fetch(`${stack.url}/sign-in`)).text()).toContain("pullwire dashboard");
  });
});
