import { expect, test } from "vitest";
import { judged } from "../../../test/support/judged.ts";
import { checkBranchRules } from "./repository.ts";

test.for([
  [{}, "ok", "can be read"],
  [{ rules: { unsupported: ["code_scanning", "update"] } }, "warn", '"code_scanning", "update"'],
  [{ rules: { methods: ["rebase"] } }, "warn", "none of the repository's merge methods"],
  [{ rules: { linearHistory: true }, policy: { mergeMethod: "merge" } }, "warn", "mergeMethod, merge, is not allowed"],
])("the doctor names what would stop every merge: %j", ([facts, status, detail]) => {
  expect(checkBranchRules(judged(facts).context)).toMatchObject({ status, detail: expect.stringContaining(detail) });
});
