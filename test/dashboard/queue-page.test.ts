import { expect, onTestFinished, test } from "vitest";
import { QueueScene } from "../merge/queue-scene.ts";
import { launchBrowser, noBrowser, signedInPage } from "../support/browser.ts";
import { Laptop } from "../support/laptop.ts";
import { startStack } from "../support/stack.ts";
import { expectUsable } from "../support/usable.ts";

const PHONE = { width: 360, height: 740 };

const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
const texts = (page, selector) => page.locator(selector).allTextContents();

test.skipIf(noBrowser)(
  "the Queue page follows a search live, and a maintainer steers it",
  { timeout: 90_000 },
  async () => {
    const [stack, browser] = await Promise.all([startStack(), launchBrowser()]);
    onTestFinished(() => Promise.all([browser.close(), stack.close()]));

    const scene = await QueueScene.create(stack);
    const pulls = await scene.green([..."abcd"].map((name) => ({ [`${name}.ts`]: "export {};\n" })));
    const page = await signedInPage(browser, stack, "alice", { path: "/queue" });
    await page.getByRole("heading", { name: "Nothing waits to merge" }).waitFor();

    await scene.enqueue(pulls);
    await expect.poll(() => texts(page, ".batch-bar")).toEqual(["4 pull requests: #1, #2, #3, #4"]);
    await scene.runCi("c.ts");
    await expect
      .poll(() => texts(page, ".batch-name .muted"))
      .toEqual(["“test” failed", expect.stringContaining("Running"), expect.stringContaining("Running")]);
    expect(await texts(page, ".suspects")).toEqual(["4 suspects"]);
    await expectUsable(page);

    const reader = await signedInPage(browser, stack, "bob", { viewport: PHONE, colorScheme: "dark" });
    await reader.getByRole("region", { name: "Queued" }).getByRole("link", { name: "Open the queue" }).click();
    await reader.getByText("Finding a culprit").waitFor();
    expect(await reader.getByRole("main").getByRole("button").count()).toBe(0);
    await expectUsable(reader);
    for (const key of ["j", "j", "Enter"]) await reader.keyboard.press(key);
    await reader.getByText("Number 2 of 4").waitFor();

    for (const button of ["Pause", "Pause queue", "Put #4 first", "Put first", "Take #3 out", "Take out"]) {
      await press(page, button);
    }
    await expect.poll(() => texts(page, ".member-list .member-title .muted")).toEqual(["#4", "#1", "#2"]);
    await reader.getByText("Number 3 of 3").waitFor();

    const resume = (await Laptop.create(stack, scene.agent.token)).start(["queue", "resume", scene.repo.name]);
    await expect.poll(() => resume.stderr).toMatch(/http\S+\n/);
    await page.goto(/http\S+/.exec(resume.stderr)[0]);
    for (const button of ["Resume", "Resume queue"]) await press(page, button);
    expect([await resume.exited, resume.stdout]).toEqual([0, `Merges into main of ${scene.repo.name} go on.\n`]);

    await stack.quiet();
    await scene.runCi("c.ts");
    await page.getByText("Nothing waits to merge.").waitFor();
    expect(await scene.merged(pulls)).toEqual([true, true, false, true]);

    const other = await QueueScene.create(stack);
    await other.enqueue(await other.green([{ "e.ts": "export {};\n" }]));
    await other.runCi("e.ts");
    await page.goto("/queue");
    await page.getByRole("region", { name: other.repo.name }).getByText("Ejected after").waitFor();
    expect(await page.getByRole("link", { name: "History" }).count()).toBe(1);
  },
);
