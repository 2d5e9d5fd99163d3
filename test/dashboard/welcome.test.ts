import AxeBuilder from "@axe-core/playwright";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { launchBrowser, noBrowser, signedInPage } from "../support/browser.ts";
import { Laptop } from "../support/laptop.ts";
import { type Stack, startStack } from "../support/stack.ts";

describe.skipIf(noBrowser)("a new teammate's first page", () => {
  let stack: Stack;
  let browser: Browser;

  beforeAll(async () => {
    [stack, browser] = await Promise.all([startStack(), launchBrowser()]);
  });
  afterAll(() => Promise.all([browser?.close(), stack?.close()]));

  const welcome = (page) => page.getByRole("region", { name: "Connect your coding agent" });

  async function reload(page) {
    await Promise.all([page.waitForResponse("**/api/dashboard?*"), page.reload()]);
    await page.getByRole("status").filter({ hasText: "Live" }).waitFor();
  }

  test("gives each host's line, and says at once when an agent has signed in", async () => {
    const page = await signedInPage(browser, stack, "bob");

    for (const [title, host] of Object.entries({
      Codex: "codex",
      Cursor: "cursor",
      Pi: "pi",
      "Claude Code": "claude",
    })) {
      await welcome(page).getByRole("button", { name: title, exact: true }).click();
      expect(await welcome(page).locator("pre").textContent()).toBe(
        `npm install --global --allow-remote=all ${stack.url}/pullwire.tgz && pullwire connect ${host} ${stack.url}`,
      );
    }
    expect((await new AxeBuilder({ page }).include(".welcome").analyze()).violations).toEqual([]);
    expect(await welcome(page).textContent()).toContain("Waiting");

    const laptop = await Laptop.create(stack);
    await laptop.run(["login", stack.url, "--agent", "claude", "--with-token"], { GITHUB_TOKEN: stack.bob.token });
    // Sooner than the page would ask again by itself.
    await welcome(page).getByText("bob/claude has signed in").waitFor({ timeout: 10_000 });

    await Promise.all([page.waitForResponse("**/api/tokens"), reload(page)]);
    expect(await welcome(page).count()).toBe(0);
  });

  test("selects the line where the browser refuses the clipboard", async () => {
    const page = await signedInPage(browser, stack, "carol");
    await page.evaluate(() => {
      navigator.clipboard.writeText = () => Promise.reject(new Error("Write permission denied."));
    });

    await welcome(page).getByRole("button", { name: /^Copy/ }).click();
    await expect.poll(() => page.evaluate(() => String(getSelection()))).toContain("pullwire connect claude");
  });

  test("stays closed for someone who wants no agent, and the Agents page still has the line", async () => {
    const page = await signedInPage(browser, stack, "carol");
    await welcome(page).getByRole("button", { name: "Not now" }).click();

    await reload(page);
    expect(await welcome(page).count()).toBe(0);

    await page.getByRole("link", { name: "Agents" }).click();
    await page.getByText("pullwire connect claude").waitFor();
  });
});
