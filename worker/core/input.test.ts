import { expect, test } from "vitest";
import { z } from "zod";
import { describeIssue, strictObject } from "./input.ts";

const schema = strictObject({ pr: z.union([z.number(), z.string()]), headSha: z.string().optional() });

test.for([
  [{}, "pr: Invalid input: expected number or string"],
  [{ pr: 1, head_sha: "abc" }, 'unknown key "head_sha"; did you mean "headSha"?'],
  [{ pr: 1, head: "abc" }, 'unknown key "head"; did you mean "headSha"?'],
  [{ pr: 1, PR: 1 }, 'unknown key "PR"; did you mean "pr"?'],
  [{ pr: 1, id: 1, verbose: true }, 'unknown key "id", "verbose"; the keys are pr, headSha.'],
])("%j is refused with what to pass", ([input, message]) => {
  expect(schema.safeParse(input).error.issues.map(describeIssue)).toEqual([message]);
});
