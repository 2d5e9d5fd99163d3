import { expect, test } from "vitest";
import { Problem } from "../core/problem.ts";
import { readText, textOf } from "./contents.ts";

const bytes = new TextEncoder().encode("café");

test("a character that arrives in two pieces is read whole, and every byte is metered", async () => {
  const sizes = [];
  const body = ReadableStream.from([bytes.subarray(0, 4), bytes.subarray(4)]);

  expect(await textOf(body, (size) => sizes.push(size))).toBe("café");
  expect(sizes).toEqual([4, 1]);
});

test("a meter's refusal is not taken for an outage", async () => {
  const refuse = () => {
    throw new Problem("too-large", "That is too much.");
  };

  await expect(textOf(ReadableStream.from([bytes]), refuse)).rejects.toMatchObject({ kind: "too-large" });
});

test("a manifest whose download breaks off is an outage, to be tried again", async () => {
  const data = new ReadableStream({ pull: (stream) => stream.error(new TypeError("Network connection lost.")) });
  const github = { request: async () => ({ data, headers: {} }) };

  await expect(readText(github, { name: "acme/widgets" }, "main", "package.json")).rejects.toMatchObject({
    kind: "outage",
  });
});
