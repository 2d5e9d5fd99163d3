import { afterAll, afterEach, expect, test } from "vitest";
import { startStack } from "../support/stack.ts";
import { signedInHome } from "./connected.ts";
import { HOLD_PROMPT } from "./model.ts";
import type { Pi } from "./pi.ts";

const stack = await startStack();
const repo = await stack.createRepo({ policy: { ciGraceSeconds: 3600 } });
const home = await signedInHome(stack, "alice", repo.name);
const { model } = home;
const [pi, other] = await Promise.all([home.start(), home.start()]);

async function monitoredBy(conversation: Pi) {
  const pull = await repo.openPull({ files: { [`${crypto.randomUUID()}.txt`]: "1\n" } });
  await conversation.call("pr_monitor", { action: "start", pr: pull.number });
  await conversation.message(new RegExp(`PR Monitor.*#${pull.number} `));
  return pull;
}

afterEach(async () => {
  await Promise.all([pi.request("new_session"), other.request("new_session")]);
});

afterAll(async () => {
  await home.close();
  await stack.close();
  expect([...pi.errors, ...other.errors]).toEqual([]);
});

test("a webhook wakes the idle agent, and only in the conversation that started the monitor", async () => {
  const pull = await monitoredBy(pi);
  const neighbour = await monitoredBy(other);
  await expect.poll(() => pi.status).toBe(`pullwire · ${repo.name} · 1 monitor`);

  await pull.check("lint", "failure");
  const report = await pi.message(/CI failed.*lint/);
  await model.turns.take((turn) => turn.last === report);

  // The inbox keeps its order, so by this report the other conversation has passed over the first.
  await neighbour.check("types", "failure");
  await other.message(/CI failed.*types/);
  expect(other.heard(/lint/)).toEqual([]);

  await pull.close();
  await pi.message(/closed/);
  await expect.poll(() => pi.status).toBe(`pullwire · ${repo.name}`);
});

test("a resumed conversation gets what it missed as one message, and only once", async () => {
  const killed = await home.start();
  const [first, second] = [await monitoredBy(killed), await monitoredBy(killed)];
  const args = ["--session", await killed.sessionFile()];
  await killed.stop("SIGKILL");

  await first.check("missed-one", "failure");
  await second.check("missed-two", "failure");
  await stack.settle();

  const resumed = await home.start({ args });
  const message = await resumed.message(/PR Monitor/);
  expect(message.match(/PR Monitor/g)).toHaveLength(2);
  expect(message).toMatch(/missed-one.*missed-two|missed-two.*missed-one/s);
  expect((await model.turns.take((turn) => turn.last === message)).tools).toContain("pr_status");
  await resumed.stop();

  await first.close();
  await stack.settle();
  await pi.request("switch_session", { sessionPath: args[1] });
  expect((await pi.message(/closed/)).match(/PR Monitor/g)).toHaveLength(1);
});

test("a report that waits for a busy agent survives a crash", async () => {
  const busy = await home.start();
  const pull = await monitoredBy(busy);
  await busy.type(HOLD_PROMPT);
  await model.held.take();
  await pull.check("while-busy", "failure");
  await stack.settle();

  const sessionPath = await busy.sessionFile();
  await busy.stop("SIGKILL");
  await pi.request("switch_session", { sessionPath });

  await pi.message(/while-busy/);
  expect(busy.heard(/while-busy/)).toEqual([]);
});

test("a copy of a conversation does not inherit its monitors, and a second start takes one over", async () => {
  const pull = await monitoredBy(pi);
  await other.call("pr_monitor", { action: "start", ...pull.ref });
  const monitors = async (conversation: Pi) => JSON.parse((await conversation.call("pullwire_context")).text).monitors;

  expect(await monitors(pi)).toEqual([]);
  expect(await monitors(other)).toEqual([`${repo.name}#${pull.number}`]);

  await other.request("clone");
  expect(await monitors(other)).toEqual([]);
});

test("a report that the model fetched with pr_wait is not pushed as well", async () => {
  const pull = await monitoredBy(pi);
  const { cursor } = JSON.parse((await pi.call("pr_wait", { timeoutSeconds: 0 })).text);
  await pi.type(HOLD_PROMPT);
  const turn = await model.held.take();

  await pull.check("fetched", "failure");
  turn.call("pr_wait", { cursor });
  await model.turns.take(({ last }) => last.includes("fetched"));
  await pull.close();

  expect(await pi.message(/closed/)).not.toContain("CI failed");
  expect(pi.heard(/CI failed.*fetched/)).toEqual([]);
});

test("stopping a monitor takes it off the status line", async () => {
  const [first] = [await monitoredBy(pi), await monitoredBy(pi), await monitoredBy(pi)];
  expect(pi.status).toContain("3 monitors");

  await pi.call("pr_monitor", { action: "stop", pr: first.url });
  expect(pi.status).toContain("2 monitors");
  await pi.call("pr_monitor", { action: "stop", pr: "all" });
  expect(pi.status).not.toContain("monitor");
});

test("reports still arrive after the repository is renamed", async () => {
  const renamed = await stack.createRepo({ policy: { ciGraceSeconds: 3600 } });
  const pull = await renamed.openPull({ files: { "a.txt": "1\n" } });
  await pi.call("pr_monitor", { action: "start", ...pull.ref });

  await stack.alice.rest(`PATCH /repos/${renamed.name}`, { name: "moved" });
  await stack.settle();
  await stack.alice.rest(`PATCH /repos/acme/moved/pulls/${pull.number}`, { state: "closed" });

  await pi.message(/acme\/moved#.*closed/s);
});

test("a lost connection is said once, shown, and mended with no report lost", async () => {
  const pull = await monitoredBy(pi);

  await stack.restart(async () => {
    await expect.poll(() => pi.status).toContain("not connected");
  });
  await pull.check("after-restart", "failure");

  await pi.message(/after-restart/);
  expect(pi.status).not.toContain("not connected");
  expect(pi.notices.all.filter(({ text }) => text.startsWith("[pullwire]"))).toHaveLength(1);
});
