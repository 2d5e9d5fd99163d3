import { onTestFinished, test } from "vitest";
import { MINUTE } from "../merge/queue-scene.ts";
import { launchBrowser, noBrowser, signedInPage } from "../support/browser.ts";
import { startStack } from "../support/stack.ts";
import { expectUsable } from "../support/usable.ts";
import { pinned, upgradeScene } from "./scene.ts";

const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
const card = (page, name) => page.getByRole("region", { name, exact: true });

test.skipIf(noBrowser)(
  "the Upgrades page follows an order live, and stops it in an outage",
  { timeout: 90_000 },
  async () => {
    const [stack, browser] = await Promise.all([startStack(), launchBrowser()]);
    onTestFinished(() => Promise.all([browser.close(), stack.close()]));

    const { open, order } = await upgradeScene(stack);
    const page = await signedInPage(browser, stack, "bob", { path: "/upgrades" });
    await page.getByRole("heading", { name: "No standing order" }).waitFor();

    await order("start");
    await open(pinned("a", "2.0.0"));
    await open(pinned("b", "1.0.1"), "in_progress");
    await card(page, "Not merged").getByText("is a major step").waitFor();
    await card(page, "Under way").getByText("CI is pending").waitFor();
    await expectUsable(page);
    await page.setViewportSize({ width: 360, height: 740 });
    await expectUsable(page);

    await card(page, "Not merged").getByRole("link").first().click();
    await card(page, "Why it is ready")
      .getByText(/not merged automatically: .*major step/)
      .waitFor();
    await page.goBack();
    await card(page, "Standing orders").waitFor();

    await stack.faults({ failRequests: 1 });
    await stack.moveClocks(20 * MINUTE);
    for (const button of ["Stop", "Stop the order"]) await press(page, button);
    await page.getByRole("dialog").waitFor({ state: "detached" });

    await stack.faults();
    await page.reload();
    await card(page, "Standing orders").getByText("bob stopped it").waitFor();
  },
);
