import { afterAll, describe, expect, test } from "vitest";
import { blocker, MINUTE, Scene } from "../review/scene.ts";
import { launchBrowser, noBrowser, signedInPage } from "../support/browser.ts";
import { startStack } from "../support/stack.ts";

const stack = await startStack();
afterAll(() => stack.close());

const TOOL_NAME = /\b(pr|review)_[a-z]+|mark_ready/;

describe.skipIf(noBrowser)("Needs you", async () => {
  const browser = await launchBrowser();
  afterAll(() => browser.close());

  test("comes first only when it has something, and counts in the title on every view", async () => {
    const scene = await Scene.open(stack);
    const page = await signedInPage(browser, stack, "carol");
    await page.getByRole("heading", { name: "Board" }).waitFor();

    await scene.pull.update({ title: "<img src=x> & more" });
    await scene.askOnGitHub("carol");
    await expect.poll(() => page.title()).toBe("(1) Board · Pullwire");
    await page.getByText("For carol").waitFor();

    await page.reload();
    await page.getByRole("heading", { name: "Board" }).waitFor();

    const next = await signedInPage(browser, stack, "carol");
    await next.getByRole("link", { name: "<img src=x> & more" }).waitFor();
    expect(new URL(next.url()).pathname).toBe("/inbox");

    await scene.pull.as(stack.carol).review("APPROVE");
    await next.getByText("Nothing needs you").waitFor();
    await expect.poll(() => next.title()).toBe("Needs you · Pullwire");
  });

  test("a stall is handed over from the list, and a finding overruled on a page that names no tool", async () => {
    const scene = await Scene.open(stack);
    await scene.call(scene.author, "pr_monitor", { action: "start" });
    await scene.review(await scene.reviewer("bob"), "request-changes", [blocker("nan")]);
    const successor = await scene.reviewer("alice", "successor");
    await stack.advance(16 * MINUTE);

    const page = await signedInPage(browser, stack, "alice", { path: "/inbox" });
    const stalled = page.getByRole("region", { name: "Stalled" });
    await stalled.getByRole("button", { name: "Hand over" }).click();
    await page.getByLabel("One of your agents").selectOption("successor");
    await page.getByRole("dialog").getByRole("button", { name: "Hand over" }).click();
    await stalled.waitFor({ state: "detached" });
    await successor.next(/handed it to you/);

    await page.goto(`/pull/${scene.pull.repo}/${scene.pull.number}`);
    await page.getByText("Fault nan").click();
    expect(await page.locator("main").innerText()).not.toMatch(TOOL_NAME);

    await page.getByRole("button", { name: "Overrule" }).click();
    await page.getByLabel("Why", { exact: true }).fill("It cannot be empty.");
    await page.getByRole("dialog").getByRole("button", { name: "Overrule" }).click();
    await page.getByText("alice overruled it: It cannot be empty.").waitFor();
  });
});
