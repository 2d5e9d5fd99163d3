import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Launched } from "../support/process.ts";

const state = mkdtempSync(join(tmpdir(), "pullwire-demo-"));
let server: Launched;
let get: (path: string) => Promise<Response>;

beforeAll(async () => {
  server = new Launched("npm", ["start", "--", "--port", "0", "--state", state]);

  const [, link] = await server.printed(/Open the dashboard.*\n +(\S+)/);
  const [cookie] = (await fetch(link, { redirect: "manual" })).headers.getSetCookie()[0].split(";");
  get = (path) => fetch(new URL(path, link), { headers: { cookie } });
});

afterAll(async () => {
  await server.end();
  rmSync(state, { recursive: true, force: true, maxRetries: 3 });
});

test("the demo prints a link that signs in, to a board that its agents fill", async () => {
  const stalls = async () => {
    const { pulls } = await (await get("/api/dashboard?state=stalled")).json();
    return pulls.map(({ stalled }) => stalled.code);
  };

  expect(await (await get("/activity")).text()).toContain("<title>Pullwire</title>");
  await expect
    .poll(stalls, { timeout: 80_000, interval: 500 })
    .toEqual(["rounds-spent", "unclaimed", "failure-ignored"]);
  expect(server.stdout).not.toContain("left out");
});

test("the demo's queue ejects the import of a renamed export, and lands the rest", { timeout: 180_000 }, async () => {
  const queue = async () => (await (await get("/api/queues?repo=acme/gadgets")).json()).queues[0];
  const left = async (how: string) => (await queue())?.departures.filter(({ kind }) => kind === how) ?? [];

  await expect.poll(() => left("merged"), { timeout: 170_000, interval: 500 }).toHaveLength(5);

  expect(await left("failed")).toMatchObject([
    { title: "Format the total on receipts", detail: expect.stringContaining('"build" failed') },
  ]);
  expect((await queue()).results).toContainEqual(expect.objectContaining({ purpose: "search" }));
  expect(server.stdout).not.toContain("left out");
});

test("the demo's runners take a change through review, fix and review to its merge", { timeout: 180_000 }, async () => {
  const pull = async () => (await get("/api/dashboard/pulls/acme/checkout/1")).json();
  await expect.poll(async () => (await pull()).status, { timeout: 170_000, interval: 500 }).toBe("merged");

  const { jobs, runners } = await (await get("/api/jobs?repo=acme/checkout&pr=1")).json();
  expect(jobs.reverse().map(({ kind, state, tries }) => [kind, state, ...tries.map(({ agent }) => agent)])).toEqual([
    ["review", "done", "carol/runner"],
    ["fix", "done", "bob/runner"],
    ["review", "done", "carol/runner"],
  ]);
  expect(runners).toHaveLength(2);
});
