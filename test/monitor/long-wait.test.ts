import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { Laptop, MAIN } from "../support/laptop.ts";
import { startStack } from "../support/stack.ts";

const stack = await startStack();
afterAll(() => stack.close());

const repo = await stack.createRepo();

/** A wait of ten minutes, by a host that gives up after 25 seconds without progress. */
function longWait(client, cursor) {
  const wait = { beats: 0 };
  const options = { timeout: 25_000, resetTimeoutOnProgress: true, onprogress: () => wait.beats++ };

  wait.result = client.callTool({ name: "pr_wait", arguments: { cursor, timeoutSeconds: 600 } }, options);
  return wait;
}

async function bridgeOf({ token }) {
  const laptop = await Laptop.create(stack, token);
  const client = new Client({ name: "host", version: "1.0.0" });

  await client.connect(new StdioClientTransport({ command: process.execPath, args: [MAIN, "mcp"], env: laptop.env }));
  onTestFinished(() => client.close());
  return client;
}

async function isListening(agent) {
  const get = async (path) => {
    const response = await fetch(stack.url + path, { headers: { authorization: `Bearer ${agent.token}` } });
    return response.json();
  };
  const [me, { agents }] = await Promise.all([get("/api/me"), get("/api/tokens")]);
  return agents.find((each) => each.agent === me.agent).connected;
}

test("progress keeps a wait alive past every limit on a call, and without it the wait is short", {
  timeout: 180_000,
}, async () => {
  const pull = await repo.openPull();
  const agents = await Promise.all(["2025", "2026-07-28"].map((era) => stack.agent("alice", { era })));
  const start = { action: "start", ...pull.ref, announceOnStart: false, debounceMinutes: 0 };
  for (const agent of agents) await agent.call("pr_monitor", start);

  const [first] = agents;
  const waits = agents.map(({ client, cursor }) => longWait(client, cursor));
  waits.push(longWait(await bridgeOf(first), first.cursor));

  expect(await first.call("pr_wait", { cursor: first.cursor, timeoutSeconds: 600 })).toMatchObject({ events: [] });

  await expect.poll(() => Math.min(...waits.map(({ beats }) => beats)), { timeout: 60_000 }).toBeGreaterThanOrEqual(6);
  await pull.check("lint", "failure");
  for (const { result } of waits) expect((await result).content[0].text).toMatch(/PR Monitor.*lint/);
});

test.each(["2025", "2026-07-28"])(
  "a %s host that hangs up no longer counts as listening",
  { timeout: 90_000 },
  async (era) => {
    const agent = await stack.agent("bob", { era });
    await agent.call("pr_wait");

    longWait(agent.client, agent.cursor).result.catch(() => undefined);
    await expect.poll(() => isListening(agent)).toBe(true);

    await agent.close();
    await expect.poll(() => isListening(agent), { timeout: 45_000, interval: 250 }).toBe(false);
  },
);
