import { gzipSync } from "node:zlib";
import AxeBuilder from "@axe-core/playwright";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { launchBrowser, noBrowser, pageHeaders, signedInPage } from "../support/browser.ts";
import { blocker, requestReview } from "../support/dashboard.ts";
import { type Stack, startStack } from "../support/stack.ts";

const HOSTILE = `<img src=x onerror="window.ran=1"><script>window.ran=1</script> [x](javascript:alert(1))`;
const PHONE = { width: 360, height: 740 };

describe.skipIf(noBrowser)("the dashboard in Chromium", () => {
  let stack: Stack;
  let browser: Browser;
  const made = {};

  beforeAll(async () => {
    [stack, browser] = await Promise.all([startStack(), launchBrowser()]);
    const repo = await stack.createRepo({ policy: { ciGraceSeconds: 0, labelAll: true } });
    for (const name of [repo.name, "acme/gadgets"]) await stack.worker.loadRepository(name);

    const hostile = await repo.openPull({
      title: HOSTILE,
      branch: `<b>${"long".repeat(30)}`,
      files: { "a.js": "1\n" },
    });
    const ready = await repo.openPull({ title: "Round the tax", by: stack.bob });
    await hostile.check(HOSTILE, "failure");
    await ready.check("test", "success");

    const [author, reviewer] = await Promise.all(
      ["alice", "bob"].map((login) => stack.agent(login, { name: "claude" })),
    );
    await author.call("pr_monitor", { action: "start", ...hostile.ref });
    await requestReview(author, hostile, ["bob"]);
    await reviewer.call("review_claim", hostile.ref);
    const verdict = { event: "request-changes", summary: HOSTILE, findings: [blocker("a.js", HOSTILE)] };
    await reviewer.call("review_complete", { ...hostile.ref, reviewedSha: hostile.headSha, ...verdict });

    await stack.settle();
    Object.assign(made, { repo, ready, reviewer, hostilePath: `/pull/${hostile.repo}/${hostile.number}` });
  });

  afterAll(() => Promise.all([browser?.close(), stack?.close()]));

  async function open(login, options = {}): Promise<Page> {
    const page = await signedInPage(browser, stack, login, options);
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (line) => /Content.Security.Policy/.test(line.text()) && faults.push(line.text()));

    onTestFinished(async () => {
      await page.context().close();
      expect(faults).toEqual([]);
    });
    await live(page);
    return page;
  }

  const live = (page) => page.getByRole("status").filter({ hasText: "Live" }).waitFor();
  const titles = (scope) => scope.locator(".row-title").allTextContents();
  const region = (page, name) => page.getByRole("region", { name, exact: true });
  const press = (scope, name) => scope.getByRole("button", { name, exact: true }).click();

  test("a stranger signs in with GitHub, lands where they were going, and can sign out", async () => {
    const page = await browser.newPage();
    onTestFinished(() => page.close());

    await page.goto(`${stack.url}/?author=bob`);
    await page.getByRole("link", { name: "Sign in" }).click();
    await page.getByRole("button", { name: /carol/ }).click();
    await expect.poll(() => titles(page)).toEqual(["Round the tax"]);

    await press(page, "Sign out");
    await page.getByRole("heading", { name: "Sign in to Pullwire" }).waitFor();
    expect((await page.request.get(`${stack.url}/api/dashboard`, { headers: await pageHeaders(page) })).status()).toBe(
      401,
    );
  });

  test("a row appears, moves and leaves without a reload", async () => {
    const page = await open("alice");
    const pull = await made.repo.openPull({ title: "On the move" });

    await pull.check("test", "failure");
    await expect.poll(() => titles(region(page, "With its author"))).toContain("On the move");
    await page.getByRole("link", { name: "On the move" }).focus();
    await pull.check("test", "success");
    await expect.poll(() => titles(region(page, "Ready"))).toContain("On the move");
    expect(await titles(page.locator(":focus"))).toEqual(["On the move"]);
    await pull.close();
    await expect.poll(() => titles(page)).not.toContain("On the move");
  });

  test("filters live in the URL", async () => {
    const page = await open("alice");

    await page.getByLabel("Author", { exact: true }).selectOption("bob");
    await expect.poll(() => titles(page)).toEqual(["Round the tax"]);
    await page.getByRole("navigation", { name: "State" }).getByRole("link", { name: "Ready" }).click();
    await page.getByRole("searchbox").pressSequentially("no such & title");
    await page.waitForURL("/?author=bob&state=ready&q=no+such+%26+title");

    await page.reload();
    expect(await page.getByRole("searchbox").inputValue()).toBe("no such & title");
    await page.getByRole("link", { name: "Clear filters" }).click();
    await expect.poll(() => titles(page)).toHaveLength(2);
  });

  test("the keyboard reaches a pull request and the other views", async () => {
    const page = await open("alice", { path: "/?q=repo" });
    await expect.poll(() => titles(page)).toHaveLength(2);

    for (const key of ["j", "j", "Enter"]) await page.keyboard.press(key);
    await page.getByRole("heading", { name: "Why it is ready" }).waitFor();
    await page.keyboard.press("Escape");
    await page.waitForURL("/?q=repo");
    await expect.poll(() => titles(page.locator(":focus"))).toEqual(["Round the tax"]);
    await page.keyboard.press("5");
    await page.getByRole("heading", { name: "Health" }).waitFor();
  });

  test("hostile titles, names and findings stay text, under a strict policy", async () => {
    const page = await open("alice");
    await expect.poll(() => titles(page)).toContain(HOSTILE);

    const response = await page.goto(made.hostilePath);
    await page.getByRole("heading", { name: HOSTILE }).waitFor();
    expect(await region(page, "Review rounds").textContent()).toContain(HOSTILE);
    expect(await page.locator("main :is(img, script, b, [href^=javascript])").count()).toBe(0);
    expect(await page.evaluate("window.ran")).toBeUndefined();

    const policy = response.headers()["content-security-policy"];
    expect(policy).toContain("default-src 'none'; script-src 'self'; style-src 'self'");
    expect(policy).not.toContain("unsafe");
  });

  test("a viewer without access sees an empty board, and then only their own repository", async () => {
    const page = await open("mallory");
    await page.getByRole("heading", { name: "No open pull requests" }).waitFor();

    const own = await stack.mallory.openPull({ repo: "acme/gadgets", title: "Mine" });
    onTestFinished(() => own.close());
    await expect.poll(() => titles(page)).toEqual(["Mine"]);
    expect(await page.content()).not.toContain("repo-1");

    await page.goto(made.hostilePath);
    expect(await page.getByRole("alert").textContent()).toContain("was not found");
  });

  test("a token is created, works with the line given, and is revoked", async () => {
    const page = await open("carol", { path: "/agents" });
    await press(page, "New token");
    await page.getByLabel("Agent name").fill("no spaces!");
    await press(page, "Create token");
    await page.getByRole("dialog").getByRole("alert").waitFor();

    await page.getByLabel("Agent name").fill("codex");
    await press(page, "Create token");
    const { url, headers } = JSON.parse(await page.getByText("mcpServers").textContent()).mcpServers.pullwire;
    const me = () => fetch(new URL("/api/me", url), { headers });
    expect(await (await me()).json()).toMatchObject({ agent: "carol/codex", scopes: ["read", "write"] });

    await press(page, "Done");
    await press(page, "Revoke");
    await press(page, "Revoke token");
    await expect.poll(async () => (await me()).status).toBe(401);
  });

  test("a maintainer freezes, unfreezes and releases a claim", async () => {
    const page = await open("alice", { path: "/status" });
    const holds = async () => {
      const { gate } = await (
        await page.request.get(`/api/dashboard/pulls/${made.repo.name}/${made.ready.number}`, {
          headers: await pageHeaders(page),
        })
      ).json();
      return gate.find(({ name }) => name === "Holds").reasons;
    };

    await press(page, "Freeze");
    await page.getByLabel("Where").selectOption(made.repo.name);
    await page.getByLabel("Reason").fill("Release day");
    await press(page, "Freeze merges");
    await expect.poll(holds).toMatchObject([{ detail: expect.stringContaining("Release day") }]);

    await page.getByRole("link", { name: "Board" }).click();
    await page.getByRole("link", { name: `Merges are frozen in ${made.repo.name}` }).click();
    await press(page, "Unfreeze");
    await press(page, "Lift freeze");
    await expect.poll(holds).toEqual([]);

    await (await stack.agent("carol")).call("review_claim", made.ready.ref);
    await press(page, "Release");
    await press(page, "Release claim");
    await page.getByText("No agent holds a claim").waitFor();
  });

  test.each([
    { colorScheme: "light", viewport: { width: 1280, height: 800 } },
    { colorScheme: "dark", viewport: PHONE },
  ])("every view is accessible and fits, in $colorScheme at $viewport.width px", async (options) => {
    const page = await open("alice", options);

    for (const path of ["/", made.hostilePath, "/activity", "/agents", "/status"]) {
      await page.goto(path);
      await page.locator(".page-body section").first().waitFor();

      const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
      const found = violations.map(({ id, nodes }) => `${id}: ${nodes.map(({ html }) => html)}`);
      const overflow = await page.locator(".page-body").evaluate((body) => body.scrollWidth - body.clientWidth);
      expect({ path, found, overflow }).toEqual({ path, found: [], overflow: 0 });
    }
  });

  test("the board's JavaScript is under 100 KB gzipped", async () => {
    const page = await open("alice");
    const loaded = await page.evaluate(() => performance.getEntriesByType("resource").map(({ name }) => name));
    const scripts = loaded.filter((url) => url.endsWith(".js"));
    const sizes = await Promise.all(scripts.map(async (url) => gzipSync(await (await fetch(url)).bytes()).length));

    expect(scripts).not.toEqual([]);
    expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(100_000);
  });

  test("it says when the connection is lost, keeps its rows, and catches up", async () => {
    const page = await open("alice");
    await expect.poll(() => titles(page)).toContain("Round the tax");

    await stack.restart(async () => {
      await page.getByRole("alert").filter({ hasText: "last updated" }).waitFor();
      expect(await titles(page)).toContain("Round the tax");
    });
    await made.ready.update({ title: "Round the tax down" });

    await expect.poll(() => titles(page)).toContain("Round the tax down");
    await live(page);
  });
});
