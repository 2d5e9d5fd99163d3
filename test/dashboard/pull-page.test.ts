import type { Browser } from "playwright-core";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { launchBrowser, noBrowser, personHeaders, signedInPage } from "../support/browser.ts";
import { blocker, requestReview } from "../support/dashboard.ts";
import { startStack } from "../support/stack.ts";

const MINUTE = 60_000;

const stack = await startStack();
afterAll(() => stack.close());
afterEach(() => stack.faults());

const headers = await personHeaders(stack, "alice");
const get = async (path) => (await fetch(`${stack.url}/api/dashboard${path}`, { headers })).json();
const detailOf = (pull) => get(`/pulls/${pull.repo}/${pull.number}`);
const happened = async (pull) => (await detailOf(pull)).timeline.map(({ detail }) => detail);
const [author, bob, carol] = await Promise.all(
  ["alice", "bob", "carol"].map((login) => stack.agent(login, { name: "claude" })),
);

async function greenPull(policy = {}) {
  const repo = await stack.createRepo({ policy: { ciGraceSeconds: 0, labelAll: true, ...policy } });
  const pull = await repo.openPull({ files: { "a.js": "1\n2\n" } });
  await pull.check("test", "success");

  return pull;
}

describe("Activity", () => {
  test("time to claim leaves out a claim that nobody asked for, and one renewed after a push", async () => {
    const pull = await greenPull();
    const timeToClaim = async () => {
      await stack.settle();
      return (await get(`/activity?repo=${pull.repo}&range=24h`)).total.medianClaimMs;
    };

    await carol.call("review_claim", pull.ref);
    expect(await timeToClaim()).toBeNull();

    await requestReview(author, pull, ["bob"]);
    await stack.advance(4 * MINUTE);
    await bob.call("review_claim", pull.ref);
    const first = await timeToClaim();
    expect(Math.floor(first / MINUTE)).toBe(4);

    await stack.advance(20 * MINUTE);
    await pull.push({ "a.js": "3\n" });
    await stack.settle();
    for (const reviewer of [bob, carol]) await reviewer.call("review_claim", pull.ref);
    expect(await timeToClaim()).toBe(first);
  });

  test("a merge counts at GitHub's time, also where it is noticed late or was never seen open", async () => {
    const repo = await stack.createRepo();
    const seen = await repo.openPull({ title: "Seen", files: { "a.js": "1\n" } });
    await author.call("pr_status", seen.ref);
    await stack.quiet();

    await stack.faults({ dropWebhooks: 1 });
    const unseen = await repo.openPull({ title: "Unseen", files: { "b.js": "1\n" } });
    for (const pull of [seen, unseen]) await pull.merge();
    await stack.advance(40 * MINUTE);
    const newest = await Promise.all([seen, unseen].map(async (pull) => (await detailOf(pull)).timeline[0]));
    await stack.settle();

    const { merges } = await get(`/merges?repo=${repo.name}`);
    const ago = (at) => Math.round((stack.now() - new Date(at)) / MINUTE);
    expect(merges.map(({ title, at }) => [title, ago(at)]).sort()).toEqual([
      ["Seen", 40],
      ["Unseen", 40],
    ]);
    expect(newest.map(({ kind, at }) => `${kind} ${ago(at)}`)).toEqual(["merged 40", "merged 40"]);
    expect((await get(`/activity?repo=${repo.name}&range=24h`)).total.merges.other).toBe(2);
  });
});

describe("a stall", () => {
  test.for([
    ["a person approves", (pull) => pull.as(stack.carol).review("APPROVE")],
    ["the author pushes", (pull) => pull.push({ "a.js": "3\n" })],
  ])("by a lapsed claim ends when %s, and the lapse stays in the timeline", async ([, act]) => {
    const pull = await greenPull();
    await bob.call("review_claim", pull.ref);
    await stack.advance(31 * MINUTE);
    expect((await detailOf(pull)).stalled.code).toBe("claim-lapsed");

    await act(pull);
    await stack.quiet();
    expect((await get(`?repo=${pull.repo}`)).pulls.map(({ stalled }) => stalled)).toEqual([undefined]);
    expect((await happened(pull)).filter((line) => line === "The claim of bob/claude lapsed")).toHaveLength(1);
  });

  test("by a failure is counted from that failure, however long feedback had waited", async () => {
    const pull = await greenPull();
    await author.call("pr_monitor", { action: "start", ...pull.ref });
    await pull.as(stack.bob).comment("Please rename this.");
    await stack.quiet();
    await stack.advance(20 * MINUTE);

    await pull.push({ "a.js": "3\n" });
    await pull.check("test", "failure");
    await stack.quiet();
    expect((await detailOf(pull)).stalled).toBeUndefined();

    await stack.advance(16 * MINUTE);
    const { detail, since } = (await detailOf(pull)).stalled;
    expect([detail, Math.floor((stack.now() - Date.parse(since)) / MINUTE)]).toEqual(["CI failed, no fix pushed", 16]);
  });
});

test("the timeline has a reopening, and a person's comment on a line", async () => {
  const pull = await greenPull();
  await pull.as(stack.bob).thread({ path: "a.js", line: 1, body: "Why?" });

  for (const state of ["closed", "open"]) {
    await pull.update({ state });
    await stack.quiet();
  }
  expect((await happened(pull)).filter((line) => /It was|Commented/.test(line))).toEqual([
    "It was reopened",
    "It was closed",
    'Commented on "a.js"',
  ]);
});

test("the gate counts a request that GitHub does not hold, and none twice", async () => {
  const pull = await greenPull();
  await stack.agent("alice", { name: "second" });
  await requestReview(author, pull, ["alice/second", "bob/claude"]);

  expect((await detailOf(pull)).gate.find(({ name }) => name === "Reviews").evidence).toContain("2 requests");
});

describe.skipIf(noBrowser)("in Chromium", () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterAll(() => browser?.close());

  async function open(pull, options = {}) {
    const page = await signedInPage(browser, stack, "alice", { path: `/pull/${pull.repo}/${pull.number}`, ...options });
    onTestFinished(() => page.context().close());
    await page.getByRole("region", { name: "Timeline" }).waitFor();

    return page;
  }

  const textOf = (page, name) => () => page.getByRole("region", { name, exact: true }).textContent();

  test("a hold is shown as in the way, on the page and on the board", async () => {
    const pull = await greenPull();
    await pull.addLabel("hold");
    await stack.quiet();

    const page = await open(pull);
    const why = textOf(page, "Why it is ready");
    expect(await why()).toMatch(/would not merge it yet.*labelled "hold".*waits for the hold to be lifted/);

    await page.goto(`/?repo=${pull.repo}`);
    expect(await page.locator(".row-blockers").textContent()).toMatch(/^On hold\+/);

    await page.locator(".row").click();
    await pull.removeLabel("hold");
    await expect.poll(why).toContain("Nothing stands in the way");
  });

  test("with auto-merge on, it is not said to be a person's turn", async () => {
    const pull = await greenPull({ autoMerge: true, ciGraceSeconds: 600 });
    await author.call("pr_monitor", { action: "start", ...pull.ref, autoMerge: true });
    await stack.settle();

    const page = await open(pull);
    await expect.poll(textOf(page, "Why it is ready")).toContain("alice/claude has asked for auto-merge");

    await page.goto(`/?repo=${pull.repo}`);
    expect(await page.locator(".row-blockers").textContent()).toMatch(/^Auto-merge\+/);
  });

  test("a round shows plain comments beside its findings, and no finding twice", async () => {
    const pull = await greenPull();
    await bob.call("review_claim", pull.ref);
    await bob.call("review_complete", {
      ...pull.ref,
      reviewedSha: pull.headSha,
      event: "request-changes",
      summary: "One fault.",
      findings: [blocker("a.js")],
      comments: [
        { path: "a.js", line: 2, body: "A nicer name, perhaps." },
        { path: "README.md", line: 1, body: "Mention it here." },
      ],
    });
    await stack.quiet();

    const page = await open(pull);
    await expect
      .poll(() => page.locator(".line-comment").allTextContents())
      .toEqual([
        expect.stringMatching(/^a\.js:2A nicer name/),
        expect.stringMatching(/README\.md:1\s*Mention it here/),
      ]);
  });

  test("a claim that waits for the primary review is not said to lapse, and Release keeps the focus near", async () => {
    const pull = await greenPull();
    for (const reviewer of [bob, carol]) await reviewer.call("review_claim", pull.ref);
    await carol.call("review_enrich", { ...pull.ref, reviewedSha: pull.headSha, verdict: "agree", summary: "Fine." });

    const page = await open(pull);
    const claims = page.locator(".claim");
    expect(await claims.allTextContents()).toEqual([
      expect.stringContaining("Primary review, lapses in"),
      expect.stringContaining("Second opinion, waits for the primary review"),
    ]);

    await claims.last().getByRole("button").press("Enter");
    await page.getByRole("button", { name: "Release claim" }).press("Enter");
    await expect.poll(() => claims.count()).toBe(1);
    await expect.poll(() => page.locator(".page-body:focus").count()).toBe(1);
  });

  test("on a phone it scrolls by keys, and shows its number and each check's whole name", async () => {
    const pull = await greenPull();
    const names = ["ubuntu", "windows"].map((os) => `Continuous integration / unit tests (node 24, ${os}-latest)`);
    for (const name of names) await pull.check(name, "success");
    await stack.quiet();

    const page = await open(pull, { viewport: { width: 300, height: 500 } });
    const isWhole = (element) => element.scrollWidth <= element.clientWidth;
    expect(await page.getByRole("heading", { level: 1 }).evaluate(isWhole)).toBe(true);
    expect(await page.locator("h1 .truncate").textContent()).not.toContain("#");
    for (const name of names) expect(await page.getByText(name, { exact: true }).evaluate(isWhole)).toBe(true);

    const scrolled = () => page.locator(".page-body").evaluate((body) => body.scrollTop);
    await page.keyboard.press("j");
    await expect.poll(scrolled).toBe(80);
    await page.keyboard.press("PageDown");
    await expect.poll(scrolled).toBeGreaterThan(200);
  });
});
