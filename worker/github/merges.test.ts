import { expect, test } from "vitest";
import { Problem } from "../core/problem.ts";
import { merge, updateBranch } from "./merges.ts";

const pull = { repo: { name: "acme/widgets" }, number: 1, headSha: "abc" };
const failing = (kind, message, githubStatus) => ({
  request: () => Promise.reject(new Problem(kind, message, { githubStatus })),
});

test.for([
  [merge, "refused", 405, "Base branch was modified. Review and try the merge again.", "base-moved"],
  [merge, "refused", 409, "Head branch was modified. Review and try the merge again.", "head-moved"],
  [merge, "refused", 405, "Pull Request is not mergeable", "github-refused"],
  [merge, "forbidden", 403, "Resource not accessible by integration", "github-forbidden"],
  [updateBranch, "refused", 422, "merge conflict between base and head", "conflict"],
  [updateBranch, "forbidden", 403, "Resource not accessible by integration", "github-forbidden"],
])("%o, %s with %d: %s", async ([write, kind, status, message, cause]) => {
  expect(await write(failing(kind, message, status), pull)).toEqual({ status: "declined", cause, message });
});

test("a write without an answer is never taken for declined", async () => {
  const github = failing("outage", "GitHub answered 502.", 502);

  await expect(merge(github, pull)).rejects.toMatchObject({ kind: "outage" });
  expect(await updateBranch(github, pull)).toEqual({ status: "unanswered" });
});
