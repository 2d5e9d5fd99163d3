import { afterAll, expect, test } from "vitest";
import { personHeaders } from "../support/browser.ts";
import { startStack } from "../support/stack.ts";

const SWEEP = 61_000;

const stack = await startStack();
const { alice, sandbox } = stack;
afterAll(() => stack.close());

sandbox.addOrg("damaged", "alice");
await alice.rest("POST /orgs/damaged/repos", { name: "tools", private: true, auto_init: true });
sandbox.install("damaged");

const headers = await personHeaders(stack, "alice");
const get = async (path) => (await fetch(`${stack.url}/api/dashboard${path}`, { headers })).json();

async function rewrite(repo, prefix, fields) {
  const { owner } = await alice.rest(`GET /repos/${repo}`);
  await stack.rewrite({ className: "Installation", name: String(owner.id), prefix, fields });
}

test("a dropped index fills again with no read, and monitored pull requests are still swept", async () => {
  const repo = await stack.createRepo();
  const [monitored, other] = [await repo.openPull(), await repo.openPull()];
  const agent = await stack.agent("alice");
  for (const pull of [monitored, other]) await pull.check("test", "in_progress");
  await agent.call("pr_monitor", { action: "start", ...monitored.ref });
  await stack.quiet();

  const logged = stack.logs.length;
  for (const prefix of ["rows/", "loaded/"]) await rewrite(repo.name, prefix, { version: -1 });
  await stack.advance(SWEEP);
  expect((await get(`?repo=${repo.name}`)).pulls).toHaveLength(2);
  expect(stack.logs.slice(logged).filter(({ event }) => event === "read")).toEqual([]);

  await stack.faults({ dropWebhooks: 1 });
  await monitored.check("test", "failure");
  await stack.advance(SWEEP);
  await agent.next(/CI failed/);
  await stack.faults();
});

test("an installation whose data is damaged is left out and named, and the others are still shown", async () => {
  const sound = await (await stack.createRepo()).openPull();
  await alice.openPull({ repo: "damaged/tools" });
  const agent = await stack.agent("alice");
  await stack.quiet();
  expect((await get("")).repos).toContain("damaged/tools");

  await rewrite("damaged/tools", "rows/", { json: "{" });
  expect(await get("/health")).toMatchObject({ installations: [{ owner: "acme" }], unavailable: ["damaged"] });

  await rewrite("damaged/tools", "repositories/", { json: "{}" });
  expect((await get("")).pulls).toContainEqual(expect.objectContaining({ repo: sound.repo }));
  for (const path of ["", "/health", "/agents", "/activity", "/merges"])
    expect((await get(path)).unavailable).toEqual(["damaged"]);
  expect((await get("/viewer")).repos).toContainEqual(expect.objectContaining({ name: sound.repo }));
  expect((await agent.call("review_list")).incomplete).toContain("damaged");
});
