import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { z } from "zod";
import { inMemory } from "../../test/support/in-memory.ts";
import { Problem } from "../core/problem.ts";
import { HOUR, MINUTE, SECOND } from "../core/time.ts";
import { ApiBudget } from "./budget.ts";
import { Expiry } from "./pull-request/expiry.ts";
import { schema } from "./pull-request/schema.ts";
import { retryAfter } from "./scheduler.ts";
import { openState, outbox } from "./schema.ts";

vi.mock("../core/log.ts", async (original) => ({ ...(await original()), log: () => {} }));
vi.mock("cloudflare:workers", () => ({ RpcTarget: class {} }));
beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const outage = new Problem("outage", "GitHub answered 503.");

/** Work that fails until GitHub is up. */
function workOn(github) {
  const work = { tries: 0, done: false };

  return Object.assign(work, {
    dueAt: () => (work.done ? undefined : 0),
    run: async () => {
      work.tries++;
      if (!github.up) throw outage;
      work.done = true;
    },
  });
}

test("objects that failed together retry apart, and within a quarter of an hour", () => {
  const waits = Array.from({ length: 100 }, () => retryAfter(outage, 30).retryAt - Date.now());

  expect(new Set(waits).size).toBeGreaterThan(50);
  expect(Math.min(...waits)).toBeGreaterThanOrEqual(7.5 * MINUTE);
  expect(Math.max(...waits)).toBeLessThanOrEqual(15 * MINUTE);
});

test.for([
  ["a sign from outside", ({ scheduler }) => scheduler.resume()],
  ["a caller's doing one of the tasks", ({ scheduler }, read) => read.run().then(() => scheduler.wake())],
])("after an hour's outage, %s brings tasks and messages back within seconds", async ([, sign]) => {
  const objectContext = inMemory();
  const github = { up: false };
  const [read, write, message] = [workOn(github), workOn(github), workOn(github)];
  objectContext.scheduler.add({ name: "read", ...read });
  objectContext.scheduler.add({ name: "write", ...write });
  outbox("texts", z.string())(objectContext)(message.run).send("lane", "text");

  await vi.advanceTimersByTimeAsync(HOUR);
  expect(Math.max(write.tries, message.tries)).toBeLessThan(22);

  github.up = true;
  await sign(objectContext, read);
  await vi.advanceTimersByTimeAsync(11 * SECOND);
  expect([write.done, message.done]).toEqual([true, true]);
});

test("work that becomes due in the very millisecond of the last alarm is not lost", async () => {
  const { scheduler } = inMemory();
  let steps = 0;
  scheduler.add({ name: "steps", dueAt: () => (steps < 3 ? 0 : undefined), run: async () => steps++ });

  scheduler.arm();
  await vi.advanceTimersByTimeAsync(SECOND);
  expect(steps).toBe(3);
});

test("no sign of recovery cuts short a wait that GitHub asked for", async () => {
  const { scheduler } = inMemory();
  const run = vi.fn().mockRejectedValue(new Problem("rate-limited", "Wait.", { retryAt: Date.now() + HOUR }));
  scheduler.add({ name: "read", dueAt: () => 0, run });
  scheduler.wake();

  await vi.advanceTimersByTimeAsync(MINUTE);
  scheduler.resume();
  await vi.advanceTimersByTimeAsync(MINUTE);
  expect(run).toHaveBeenCalledOnce();
});

test("an item that keeps failing delays neither those after it nor one that comes later", async () => {
  const { scheduler } = inMemory();
  const waiting = new Set(["broken", "sound"]);
  scheduler.addEach({
    name: "load",
    due: () => [...waiting].map((key) => [key, 0]),
    run: async (key) => (key === "broken" ? Promise.reject(outage) : waiting.delete(key)),
  });
  scheduler.wake();
  await vi.advanceTimersByTimeAsync(HOUR);

  waiting.add("later");
  scheduler.wake();
  await vi.advanceTimersByTimeAsync(1);
  expect([...waiting]).toEqual(["broken"]);
  expect(scheduler.errorOf("load", "broken")).toContain("503");
});

test("a pull request's object is erased only once its last message is delivered", async () => {
  const objectContext = inMemory();
  const github = { up: false };
  const message = workOn(github);
  outbox("texts", z.string())(objectContext)(message.run).send("lane", "text");

  const lastRead = { state: "open", readAt: Date.now() - SECOND };
  const expiry = new Expiry({ ...objectContext, state: openState(schema, objectContext) });
  expiry.gone();
  await vi.advanceTimersByTimeAsync(MINUTE);
  expiry.reconcile({ pull: lastRead, now: Date.now() });
  github.up = true;
  await vi.advanceTimersByTimeAsync(15 * MINUTE);

  expect(message.done).toBe(true);
  expect([...objectContext.rows]).toEqual([]);
});

test("a figure and a pause that were stored for all budgets at once still hold", () => {
  const figure = { limit: 5000, remaining: 10, resetAt: Date.now() + HOUR };
  const stored = (value) => ({ version: 0, json: JSON.stringify(value) });
  const rows = new Map(Object.entries({ budget: stored(figure), "paused-until": stored(figure.resetAt) }));
  const budget = new ApiBudget(inMemory(rows));

  expect(budget.of("graphql")).toEqual(figure);
  for (const resource of ["core", "graphql"]) expect(budget.pausedUntil(resource)).toBe(figure.resetAt);
});

test("a slow task delays no other, and keeps an alarm set in case the object dies", async () => {
  const { scheduler } = inMemory();
  const quick = workOn({ up: true });
  scheduler.add({ name: "slow", dueAt: () => 0, run: () => new Promise(() => {}) });
  scheduler.add({ name: "quick", ...quick });
  scheduler.wake();
  await vi.advanceTimersByTimeAsync(1);

  expect([quick.done, scheduler.busy]).toEqual([true, true]);
  expect(vi.getTimerCount()).toBe(1);
});

test("a task is listed as failing from its third failure until it succeeds", async () => {
  const { scheduler } = inMemory();
  const github = { up: false };
  scheduler.add({ name: "read", ...workOn(github) });
  scheduler.wake();

  await vi.advanceTimersByTimeAsync(700);
  expect(scheduler.failing()).toEqual([]);
  await vi.advanceTimersByTimeAsync(MINUTE);
  expect(scheduler.failing()).toEqual(["read: GitHub answered 503."]);

  github.up = true;
  await vi.advanceTimersByTimeAsync(15 * MINUTE);
  expect(scheduler.failing()).toEqual([]);
});
