import { setTimeout as sleep } from "node:timers/promises";
import { stringify } from "yaml";
import { GATE, gateOn, gateWrites, requiringGate } from "../../test/merge/gate-check-scene.ts";
import { MINUTE, QueueScene, requiring } from "../../test/merge/queue-scene.ts";
import { personHeaders } from "../../test/support/browser.ts";
import type { Stack } from "../../test/support/stack.ts";
import { pointsOf, repeat, timed, unhindered, withStack } from "../measure.ts";
import { printTable, type Suite } from "../report.ts";

const OPEN = 200;
const JOBS = ["lint", "build", "test"];

type Row = (string | number)[];

/** Counts from `act` until the writes have ended, and one sweep more, which would read what it found changed. */
async function count(stack: Stack, name: string, act: () => Promise<unknown>, writes = 0): Promise<Row> {
  await stack.advance(MINUTE + 5000);
  await stack.quiet();
  await stack.clearRequests();
  const [logged, start] = [stack.logs.length, stack.now()];

  await act();
  while ((await gateWrites(stack)).length < writes && stack.now() < start + 10 * MINUTE) await stack.advance(2000);
  const seconds = writes > 0 ? `${Math.round((stack.now() - start) / 1000)} s` : "";
  await stack.quiet();
  await stack.advance(MINUTE);

  const traffic = stack.sandbox.traffic();
  const reads = stack.logs.slice(logged).filter(({ event }) => event === "read").length;
  const refused = traffic.filter(({ status }) => status === 403).length;
  return [name, traffic.length, (await gateWrites(stack)).length, reads, pointsOf(traffic), refused, seconds];
}

async function oneLife(stack: Stack, gateCheck: boolean): Promise<Row> {
  const required = [gateCheck ? requiringGate() : requiring("test")];
  const scene = await QueueScene.create(stack, { policy: { gateCheck }, rules: required });
  const name = `Opened, three jobs, a push, three jobs and auto-merge, ${gateCheck ? "with" : "without"} the check`;

  return count(stack, name, async () => {
    const pull = await scene.repo.openPull();
    const runCi = async (last: "success" | "failure"): Promise<void> => {
      for (const job of JOBS) await pull.check(job, "in_progress");
      await stack.quiet();
      for (const job of JOBS) await pull.check(job, job === "test" ? last : "success").then(() => stack.quiet());
    };

    await scene.agent.call("pr_monitor", { action: "start", ...pull.ref, autoMerge: true });
    await runCi("failure");
    await pull.push({ "fix.txt": "Fixed\n" });
    await runCi("success");
    if (!(await scene.merged([pull]))[0]) throw new Error("It did not merge.");
  });
}

async function manyOpen(stack: Stack): Promise<Row[]> {
  const repo = await stack.createRepo({ policy: { ciGraceSeconds: 0 } });
  const pulls = await repeat(OPEN, () => repo.openPull());
  for (const pull of pulls) await pull.check("test", "success");

  const headers = await personHeaders(stack, "alice");
  const post = (path: string, body: object): Promise<Response> =>
    fetch(`${stack.url}/api/${path}`, {
      method: "POST",
      headers,
      body: JSON.stringify({ target: repo.name, ...body }),
    });
  const setPolicy = (values: object): Promise<string> =>
    repo.push({ ".github/pullwire.yml": stringify({ ciGraceSeconds: 0, gateCheck: true, ...values }) });

  const steps: [name: string, act: () => Promise<unknown>, state: string, writes: number][] = [
    ["Turning it on", () => setPolicy({}), "success", OPEN],
    ["A quiet minute", async () => {}, "success", 0],
    ["A push to the base", () => repo.push({ "moved.txt": "Moved\n" }), "success", 0],
    ["A freeze", () => post("freeze", { reason: "release" }), "failure", OPEN],
    ["Lifting it", () => post("unfreeze", {}), "success", OPEN],
    ["A policy that none of them meets", () => setPolicy({ ignoreChecks: ["test"] }), "failure", OPEN],
    ["Turning it off", () => setPolicy({ gateCheck: false }), "neutral", OPEN],
  ];

  const rows: Row[] = [];
  for (const [name, act, state, writes] of steps) {
    rows.push(await count(stack, `${name}, with ${OPEN} open`, act, writes));

    for (const pull of pulls)
      if ((await gateOn(stack, pull))?.state !== state)
        throw new Error(`${name}: ${GATE} of #${pull.number} is wrong.`);
  }

  return [...rows, await failureElsewhere(stack, () => setPolicy({}))];
}

/** A failing check in another repository of the installation, while the writes that `act` causes wait for their turn. */
async function failureElsewhere(stack: Stack, act: () => Promise<unknown>): Promise<Row> {
  const scene = await QueueScene.create(stack, { policy: { gateCheck: true } });
  const pull = await scene.repo.openPull();
  await pull.check("test", "success");
  await scene.agent.call("pr_monitor", { action: "start", ...pull.ref });
  await stack.quiet();
  await stack.advance(2 * MINUTE);
  await stack.clearRequests();

  await act();
  while ((await gateWrites(stack)).length < OPEN / 2) await stack.advance(1000);
  await stack.settle();
  const waiting = OPEN - (await gateWrites(stack)).length;

  const ms = await timed(async () => {
    await pull.check("test", "failure");
    while ((await gateOn(stack, pull))?.state !== "failure") await sleep(10);
  });
  return [`A pass is withdrawn elsewhere, while ${waiting} writes wait`, "", "", "", "", "", `${Math.round(ms)} ms`];
}

export const gateCheck: Suite = async () => {
  const { SWEEP_SECONDS: _, ...bindings } = unhindered;
  const rows: Row[] = [];

  for (const isOn of [false, true])
    await withStack({ bindings, realTimers: false }, async (stack) => void rows.push(await oneLife(stack, isOn)));
  await withStack({ bindings, realTimers: false }, async (stack) => void rows.push(...(await manyOpen(stack))));

  const columns = [
    "Scene",
    "Requests",
    "Writes of the check",
    "Reads",
    "GraphQL points",
    "Refused",
    "Last write after",
  ];
  printTable("The gate as a check", columns, rows);
};
