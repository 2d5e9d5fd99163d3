import { afterAll, expect, test } from "vitest";
import { playLife } from "../../bench/life/life.ts";
import { today } from "../../bench/life/playbook.ts";
import { seeded } from "../support/random.ts";
import { startStack } from "../support/stack.ts";

const stack = await startStack();
afterAll(() => stack.close());

/** What differs from one run to the next, and the checklists, which are files of their own. */
const VARYING = [
  [/\b[\da-f]{40}\b/g, "<sha>"],
  [/\b[\da-f]{7}\b/g, "<short sha>"],
  [/\d{4}-\d\d-\d\dT[\d:.]+Z/g, "<time>"],
  [/127\.0\.0\.1:\d+/g, "<host>"],
  [/PRRT_[\w-]+/g, "<thread>"],
  [/(#[a-z_-]+|"job":|"cursor":)\d+/g, (_, before) => `${before}0`],
  [/"have":"[\w-]+"/g, '"have":"<digests>"'],
  [/"text":"# (?:[^"\\]|\\.)*"/g, '"text":"<checklist>"'],
];

function shown({ kind, who, stage, tool, text }) {
  const steady = VARYING.reduce((result, [pattern, standIn]) => result.replace(pattern, standIn), text);
  const body = kind === "call" ? JSON.stringify(JSON.parse(steady), null, 2) : steady;

  return `=== ${stage}: the ${who} ${tool ? `calls ${tool}` : "is woken"}\n${body}\n`;
}

test("all that two agents read in a pull request's life is as the snapshot has it", async () => {
  const readings = await playLife(stack, today, seeded(1));

  await expect(readings.map(shown).join("\n")).toMatchFileSnapshot("life.snapshot.txt");
});
