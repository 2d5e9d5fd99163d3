import { afterAll, afterEach, expect, test } from "vitest";
import { MINUTE, SECOND } from "../../worker/core/time.ts";
import { launchBrowser, noBrowser, personHeaders, signedInPage } from "../support/browser.ts";
import { startStack } from "../support/stack.ts";

const SWEEP = MINUTE + SECOND;
const stack = await startStack();
const [alice, mallory] = await Promise.all(["alice", "mallory"].map((login) => personHeaders(stack, login)));
afterAll(() => stack.close());
afterEach(() => stack.faults().then(() => stack.advance(SWEEP)));

const get = async (path, headers = alice) => (await fetch(`${stack.url}/api/dashboard${path}`, { headers })).json();
const health = async (headers) => (await get("/health", headers)).installations[0];
const onBoard = async (repo) => (await get(`?repo=${repo.name}`)).pulls.map(({ number }) => number);
const nodeIdOf = async (path) => (await stack.alice.rest(`GET /repos/${path}`)).node_id;

async function monitored(count = 1) {
  const repo = await stack.createRepo({ policy: { debounceMinutes: 0 } });
  const agent = await stack.agent("alice");
  const pulls = [];

  while (pulls.length < count) {
    const pull = await repo.openPull();
    await pull.check("test", "in_progress");
    await agent.call("pr_monitor", { action: "start", ...pull.ref, announceOnStart: false });
    pulls.push(pull);
  }

  await stack.quiet();
  return { repo, agent, pulls };
}

test("a long outage takes few retries, and a webhook or a sweep after it brings each report", async () => {
  const { agent, pulls } = await monitored(2);
  await stack.faults({ failRequests: 1 });
  for (const pull of pulls) await pull.check("test", "failure");
  for (let step = 0; step < 12; step++) await stack.advance(5 * MINUTE);

  await stack.clearRequests();
  for (let step = 0; step < 10; step++) await stack.advance(SWEEP);
  // Ten sweeps, and at most two tries of each read, its branch rules and settings, and the person's access.
  expect((await stack.requests()).length).toBeLessThan(35);

  await stack.advance(15 * SECOND);
  await stack.faults();
  await pulls[0].comment("GitHub is back");
  await agent.next(({ text, pr }) => /CI failed/.test(text) && pr.endsWith("#1"), 3000);

  await stack.advance(SWEEP);
  await agent.next(({ text, pr }) => /CI failed/.test(text) && pr.endsWith("#2"), 3000);
});

test("with nothing monitored, Health shows a failed first read and failed sweeps, until they succeed", async () => {
  const repo = await stack.createRepo();
  await stack.worker.loadRepository(repo.name);
  await stack.quiet();
  await health();

  await stack.faults({ failRequests: 1 });
  const pull = await repo.openPull();
  await stack.advance(SWEEP);

  expect(await health()).toMatchObject({
    failedSweep: { repos: expect.arrayContaining([repo.name]), error: expect.stringContaining("503") },
    unread: 1,
    failing: [{ repo: repo.name, number: pull.number, kind: "first-read", detail: expect.stringContaining("503") }],
  });

  await stack.faults();
  await stack.advance(SWEEP);
  expect(await onBoard(repo)).toEqual([pull.number]);
  expect(await health()).toMatchObject({ unread: 0, failing: [] });
  expect(await health()).not.toHaveProperty("failedSweep");
});

test("a repository that GitHub always fails on holds up no other, and shows only to those who may see it", async () => {
  await stack.worker.loadRepository("acme/gadgets");
  await stack.faults({ dropWebhooks: 1 });
  const [broken, sound] = [await stack.createRepo(), await stack.createRepo()];
  const [hidden, earlier] = [await broken.openPull(), await sound.openPull()];
  await stack.settle();

  const failMatching = [await nodeIdOf(broken.name), `${broken.name}/issues`];
  await stack.faults({ dropWebhooks: 1, failMatching });
  const reviewer = await stack.agent("bob");
  for (const { name } of [broken, sound]) await reviewer.call("review_list", { repo: name }).catch(() => {});
  await stack.quiet();
  expect(await onBoard(sound)).toEqual([earlier.number]);

  expect((await reviewer.call("review_list")).incomplete).toContain(broken.name);
  await expect(reviewer.call("review_list", { repo: broken.name })).rejects.toThrow("502");

  const later = await sound.openPull();
  await stack.advance(SWEEP);
  expect((await onBoard(sound)).sort()).toEqual([earlier.number, later.number]);
  expect(await health()).toMatchObject({ failedSweep: { repos: [broken.name] }, failedLists: [{ repo: broken.name }] });
  expect(JSON.stringify(await health(mallory))).not.toMatch(/failedSweep|502/);

  await stack.faults();
  await stack.advance(SWEEP);
  await stack.quiet();
  expect(await onBoard(broken)).toEqual([hidden.number]);
  expect(await reviewer.call("review_list")).not.toHaveProperty("incomplete");
});

test("a pull request that fails the sweep's query does not hide a change to another", async () => {
  const { repo, agent, pulls } = await monitored(3);
  const failMatching = [await nodeIdOf(`${repo.name}/pulls/${pulls[0].number}`)];
  await stack.faults({ dropWebhooks: 1, failMatching });

  await pulls[2].check("test", "failure");
  await stack.advance(SWEEP);

  await agent.next(/CI failed/, 3000);
});

test.skipIf(noBrowser)("the board stops saying Live while sweeps fail, and Health says why", async () => {
  await using browser = await launchBrowser();
  const page = await signedInPage(browser, stack, "alice");
  const sign = () => page.locator(".link-state").textContent();
  await expect.poll(sign).toBe("Live");

  await stack.faults({ failMatching: ["query Sweep"] });
  await stack.advance(SWEEP);
  await page.reload();
  await expect.poll(sign).toBe("Behind GitHub");

  await page.getByRole("link", { name: /pull requests may be missing/ }).click();
  await page.getByText(/The sweep cannot check/).waitFor();
  await page.getByText("REST budget").waitFor();
});
