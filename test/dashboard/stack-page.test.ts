import { expect, onTestFinished, test } from "vitest";
import { ownFiles, StackScene } from "../merge/stack-scene.ts";
import { launchBrowser, noBrowser, signedInPage } from "../support/browser.ts";
import { startStack } from "../support/stack.ts";

test.skipIf(noBrowser)("the board names a layer's neighbours, and its page links to them", async () => {
  const [stack, browser] = await Promise.all([startStack(), launchBrowser()]);
  onTestFinished(() => Promise.all([browser.close(), stack.close()]));
  await StackScene.create(stack, ownFiles(3));
  await stack.quiet();

  const page = await signedInPage(browser, stack, "alice");

  await page.getByText("On #1, under #3").click();
  await page.getByRole("link", { name: "#3", exact: true }).click();

  await expect.poll(() => page.locator(".facts").textContent()).toContain("Stacked on#2");
});
