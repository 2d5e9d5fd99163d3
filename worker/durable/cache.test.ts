import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { inMemory } from "../../test/support/in-memory.ts";
import { MINUTE } from "../core/time.ts";
import { cache } from "./schema.ts";

vi.mock("../core/log.ts");
beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const open = () => cache("answers", 0, { life: () => MINUTE, size: 2 })(inMemory());
const giving = (value) => async () => value;

test("callers share one read, whose answer is served for its life", async () => {
  const answers = open();

  expect(await Promise.all([answers.get("a", giving(1)), answers.get("a", giving(2))])).toEqual([1, 1]);
  expect(await answers.get("a", giving(3))).toBe(1);

  vi.advanceTimersByTime(MINUTE);
  expect(await answers.get("a", giving(4))).toBe(4);
  expect(await answers.get("a", giving(5), (held) => held === 5)).toBe(5);
});

test.for([
  ["a newer read", (answers) => answers.read("a", giving("new"))],
  ["an expiry", (answers) => answers.expire()],
])("a read that began before %s is not kept", async ([, overtake]) => {
  const answers = open();
  const slow = Promise.withResolvers();
  const old = answers.get("a", () => slow.promise);

  await overtake(answers);
  slow.resolve("old");
  expect([await old, await answers.get("a", giving("new"))]).toEqual(["old", "new"]);
});

test("a failure is not kept, and leaves the last value to fall back on", async () => {
  const answers = open();
  await answers.get("a", giving(1));
  answers.expire();

  await expect(answers.get("a", () => Promise.reject(new Error("down")))).rejects.toThrow("down");
  expect(answers.last("a").value).toBe(1);
  expect(await answers.get("a", giving(2))).toBe(2);
});

test("the oldest value goes when the cache is full", async () => {
  const answers = open();
  for (const key of ["a", "b", "c"]) {
    await answers.get(key, giving(key));
    vi.advanceTimersByTime(1);
  }

  expect(["a", "b", "c"].map((key) => answers.last(key)?.value)).toEqual([undefined, "b", "c"]);
});
