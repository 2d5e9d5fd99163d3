import { afterAll, expect, test } from "vitest";
import { personHeaders } from "../support/browser.ts";
import { startStack } from "../support/stack.ts";

const stack = await startStack();
const { alice, sandbox } = stack;
afterAll(() => stack.close());

const headers = await personHeaders(stack, "alice");
const get = async (path) => (await fetch(`${stack.url}/api/dashboard${path}`, { headers })).json();

async function rewrite(repo, prefix, fields) {
  const { owner } = await alice.rest(`GET /repos/${repo}`);
  await stack.rewrite({ className: "Installation", name: String(owner.id), prefix, fields });
}

test("an installation whose data is damaged is left out and named, and the others are still shown", async () => {
  const sound = await (await stack.createRepo()).openPull();
  sandbox.addOrg("damaged", "alice");
  await alice.rest("POST /orgs/damaged/repos", { name: "tools", private: true, auto_init: true });
  sandbox.install("damaged");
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
