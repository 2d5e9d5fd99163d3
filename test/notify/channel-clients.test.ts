import { Webhook } from "standardwebhooks";
import { afterAll, describe, expect, test } from "vitest";
import { MINUTE, Scene } from "../review/scene.ts";
import { launchBrowser, noBrowser, signedInPage } from "../support/browser.ts";
import { Laptop } from "../support/laptop.ts";
import { startStack } from "../support/stack.ts";
import { expectUsable } from "../support/usable.ts";
import { startChatServices } from "./chat-services.ts";

const stack = await startStack();
const services = await startChatServices(() => stack.now());
afterAll(() => Promise.all([stack.close(), services.close()]));

test("the command line adds, tests, changes, lists and removes a channel", async () => {
  const laptop = await Laptop.create(stack, (await stack.agent("alice")).token);
  const { name: repo } = await stack.createRepo();
  const hook = services.hook("webhook");
  const env = { GITHUB_TOKEN: stack.alice.token, TZ: "Asia/Tokyo" };
  const run = (...args: string[]) => laptop.run(["channel", ...args, "--repo", repo], env);

  const adding = laptop.start(["channel", "add", "webhook", "--repo", repo, "--with-token", "--json"], env);
  adding.closeInput(`${hook.url}\n`);
  expect(await adding.exited, adding.stderr).toBe(0);

  expect((await run("test", "webhook")).stdout).toBe("Sent a test to webhook.\n");
  const [{ body, headers }] = hook.requests;
  expect(new Webhook(JSON.parse(adding.stdout).secret).verify(body, headers)).toMatchObject({ type: "channel.test" });

  await run("set", "webhook", "--quiet", "22:00-8:00", "--with-token");
  const [, row] = (await laptop.run(["channel"])).stdout.split("\n");
  expect(row.split(/ +/)).toEqual(["webhook", repo, "webhook", "22:00-08:00", "09:00", "Asia/Tokyo", "working"]);

  expect((await run("remove", "webhook")).stderr).toContain(`Do it at ${stack.url}/notifications`);
  expect((await run("remove", "webhook", "--with-token")).code).toBe(0);
  expect((await run("remove", "webhook", "--with-token")).stderr).toContain(`${repo} has no channel named "webhook"`);
});

describe.skipIf(noBrowser)("the dashboard", async () => {
  const browser = await launchBrowser();
  afterAll(() => browser.close());

  test("shows a desktop notification once for two tabs, with a burst joined", async () => {
    const scenes = [await Scene.open(stack), await Scene.open(stack), await Scene.open(stack), await Scene.open(stack)];
    await scenes[0].askOnGitHub("carol");

    const page = await signedInPage(browser, stack, "carol", { path: "/notifications" });
    const shown = [];
    await page.context().exposeFunction("onNotification", (...notification) => shown.push(notification));
    await page.context().grantPermissions(["notifications"]);
    await page.context().addInitScript(`window.Notification = class extends Notification {
      constructor(title, options) { super(title, options); onNotification(this.title, this.body); }
    }`);
    await page.reload();
    await page.getByRole("button", { name: "Turn on" }).click();

    const other = await page.context().newPage();
    await other.goto("/activity");
    for (const tab of [page, other]) await expect.poll(() => tab.title()).toMatch(/^\(1\)/);

    await Promise.all([scenes[1].askOnGitHub("carol"), scenes[2].askOnGitHub("carol")]);
    await expect.poll(() => shown.length).toBe(2);
    await scenes[3].askOnGitHub("carol");

    await expect
      .poll(() => shown)
      .toEqual([
        ["Pullwire", expect.stringContaining("a test")],
        ["2 things need you", expect.stringContaining(scenes[1].name)],
        [`${scenes[3].name} PLANTED title`, "A review is requested. You are asked to review."],
      ]);
    await page.context().close();
  });

  test("takes the URL for the command line, and shows on Health that the channel keeps failing", async () => {
    const laptop = await Laptop.create(stack, (await stack.agent("bob")).token);
    const adding = laptop.start(["channel", "add", "discord", "--name", "phone", "--digest", "off"]);
    await expect.poll(() => adding.stderr).toContain("/notifications?");

    const hook = services.hook("discord");
    const page = await signedInPage(browser, stack, "bob", { path: adding.stderr.match(/\/notifications\S+/)[0] });
    await page.getByLabel("Webhook URL").fill(hook.url);
    await expectUsable(page);
    await page.getByRole("dialog").getByRole("button", { name: "Add channel" }).click();
    await adding.printed(/^Added phone/);

    await page.getByRole("button", { name: "Send a test" }).click();
    await page.getByText("The test was sent.").waitFor();
    await page.getByText("Discord · no digest").waitFor();
    expect([hook.shown.length, (await page.content()).includes("SECRET")]).toEqual([1, false]);

    hook.answer = { status: 403 };
    await (await Scene.open(stack)).askOnGitHub("bob");
    await stack.quiet();
    await stack.advance(MINUTE);
    await page.goto("/status");
    const failing = page.getByRole("region", { name: "Channels that fail" });
    await failing.getByText("The service answered 403").waitFor();
    await expectUsable(page);

    await failing.getByRole("button", { name: "Remove" }).click();
    await page.getByRole("dialog").getByRole("button", { name: "Remove" }).click();
    await failing.waitFor({ state: "detached" });
  });
});
