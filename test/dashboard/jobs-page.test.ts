import { expect, onTestFinished, test } from "vitest";
import { TestRunner } from "../jobs/runner.ts";
import { Scene } from "../review/scene.ts";
import { launchBrowser, noBrowser, signedInPage } from "../support/browser.ts";
import { startStack } from "../support/stack.ts";
import { expectUsable } from "../support/usable.ts";

const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
const card = (page, name) => page.getByRole("region", { name, exact: true });

test.skipIf(noBrowser)(
  "the Jobs page follows a job live, and a person retries and cancels it",
  { timeout: 90_000 },
  async () => {
    const [stack, browser] = await Promise.all([startStack(), launchBrowser()]);
    onTestFinished(() => Promise.all([browser.close(), stack.close()]));

    const scene = await Scene.open(stack, { policy: { jobs: { maxTries: 1 } } });
    const page = await signedInPage(browser, stack, "alice", { path: "/jobs" });
    await page.getByRole("heading", { name: "No jobs" }).waitFor();

    const runner = await TestRunner.signIn(stack, "bob/box", {
      repo: scene.pull.repo,
      program: "claude",
      host: "mini",
    });
    const socket = await runner.connect();
    await scene.request(["bob"]);
    await card(page, "Under way").getByText("It waits for a runner of bob.").waitFor();
    await card(page, "Runners").getByText("claude on mini").waitFor();

    const usage = { inputTokens: 12_000, outputTokens: 800, cost: { amount: 0.31, currency: "USD" } };
    await runner.finish(await runner.take(), { end: "failed", detail: "<img src=x> exited with 1.", usage });
    await card(page, "Need a person").getByText("<img src=x> exited with 1.").waitFor();
    expect(await card(page, "Need a person").textContent()).toContain("12K tokens in · 800 tokens out · 0.31 USD");
    await expectUsable(page);

    for (const button of ["Retry", "Try again"]) await press(page, button);
    await card(page, "Under way").waitFor();
    const taken = await runner.take();
    await card(page, "Runners").getByText("1 job").waitFor();

    await page.setViewportSize({ width: 360, height: 740 });
    await expectUsable(page);
    await page.getByRole("link", { name: scene.name }).click();
    await card(page, "Jobs").waitFor();
    for (const button of ["Cancel", "Cancel job"]) await press(page, button);
    await card(page, "Jobs").getByText("alice cancelled it.").waitFor();
    expect(await runner.heartbeat(taken)).toEqual({ status: "ended", detail: "alice cancelled it." });
    socket.close();
  },
);
