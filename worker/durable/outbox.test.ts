import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { z } from "zod";
import { inMemory } from "../../test/support/in-memory.ts";
import { DAY, MINUTE, SECOND } from "../core/time.ts";
import { outbox } from "./schema.ts";

vi.mock("../core/log.ts");
vi.stubGlobal("scheduler", { wait: (ms) => new Promise((resolve) => setTimeout(resolve, ms)) });
beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** An outbox whose recipient refuses what is in `refused`. */
function open(refused, context = inMemory(), declared = outbox("texts", z.string())) {
  const delivered = [];
  const texts = declared(context)(async (text) => {
    if (refused.has(text)) throw new Error("refused");
    delivered.push(text);
  });

  return { ...context, texts, delivered };
}

test("a failure holds up its own lane, in order, and no other", async () => {
  const refused = new Set(["a1"]);
  const { texts, delivered, rows } = open(refused);
  for (const text of ["a1", "a2", "b1"]) texts.send(text[0], text);

  await vi.advanceTimersByTimeAsync(MINUTE);
  expect(delivered).toEqual(["b1"]);

  refused.clear();
  await vi.advanceTimersByTimeAsync(15 * MINUTE);
  expect([delivered, rows.size]).toEqual([["b1", "a1", "a2"], 0]);
});

test("a message replaces an undelivered one in its slot", async () => {
  const { texts, delivered } = open(new Set(["old"]));
  texts.send("a", "old", "row");
  texts.send("a", "other");
  await vi.advanceTimersByTimeAsync(MINUTE);

  texts.send("a", "new", "row");
  await vi.advanceTimersByTimeAsync(1);
  expect(delivered).toEqual(["other", "new"]);
});

test("a queued message outlasts a restart, and takes its migrations", async () => {
  const before = open(new Set(["text"]));
  before.texts.send("a", "text");
  await vi.advanceTimersByTimeAsync(MINUTE);
  before.crash();

  const migrated = outbox("texts", z.object({ text: z.string() }), [(text) => ({ text })]);
  const after = open(new Set(), inMemory(before.rows), migrated);
  after.texts.send("a", { text: "later" });
  await vi.advanceTimersByTimeAsync(15 * MINUTE);
  expect(after.delivered).toEqual([{ text: "text" }, { text: "later" }]);
});

test("a message that fails for a week is dropped, and its lane goes on", async () => {
  const { texts, delivered } = open(new Set(["bad"]));
  for (const text of ["bad", "good"]) texts.send("a", text);

  await vi.advanceTimersByTimeAsync(7 * DAY - MINUTE);
  expect(delivered).toEqual([]);
  await vi.advanceTimersByTimeAsync(20 * MINUTE);
  expect(delivered).toEqual(["good"]);
});

test("at most 32 lanes are delivered at once", async () => {
  const gate = Promise.withResolvers();
  const deliver = vi.fn(() => gate.promise);
  const numbers = outbox("numbers", z.number())(inMemory())(deliver);
  numbers.sendAll(Array.from({ length: 100 }, (_, message) => ({ lane: String(message), message })));

  await vi.advanceTimersByTimeAsync(SECOND);
  expect(deliver).toHaveBeenCalledTimes(32);
  gate.resolve();
  await vi.advanceTimersByTimeAsync(SECOND);
  expect(deliver).toHaveBeenCalledTimes(100);
});

test("a backlog leaves in groups, however quickly each is delivered", async () => {
  const { texts, delivered } = open(new Set());
  texts.sendAll(Array.from({ length: 200 }, (_, lane) => ({ lane: String(lane), message: "text" })));

  await vi.advanceTimersByTimeAsync(1);
  expect(delivered).toHaveLength(16);
  await vi.advanceTimersByTimeAsync(SECOND);
  expect(delivered).toHaveLength(200);
});
