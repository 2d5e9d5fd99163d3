import * as fc from "fast-check";
import { expect, test } from "vitest";
import { isRepoName, parsePull } from "./reference.ts";

const parse = (pr, repo = undefined) => parsePull({ pr, repo }, "github.com");

test.for([12, "12", " #12 ", "Acme/Widgets#12"])("%j beside a repo", (pr) => {
  expect(parse(pr, "Acme/Widgets")).toEqual({ repo: "Acme/Widgets", number: 12 });
});

test.for([
  "acme/widgets#12",
  "https://github.com/acme/widgets/pull/12",
  "https://GitHub.com/acme/widgets/pull/12/files?w=1#diff-1",
  "github.com/acme/widgets/pull/12/",
  "http://www.github.com/acme/widgets/pull/12.diff",
  "https://api.github.com/repos/acme/widgets/pulls/12",
])("%s stands alone", (pr) => {
  expect(parse(pr)).toEqual({ repo: "acme/widgets", number: 12 });
});

test.for([
  [12, undefined, "Pass repo"],
  [0, "a/b", "must be a number"],
  [1.5, "a/b", "must be a number"],
  ["https://github.com/acme/widgets/issues/12", undefined, "must be a number"],
  ["https://gitlab.com/acme/widgets/pull/12", undefined, "is on gitlab.com"],
  ["acme/widgets#12", "acme/gadgets", "Pass only one"],
  ["acme/..#12", undefined, "must be a number"],
])("%j with %j is refused", ([pr, repo, message]) => {
  expect(parse(pr, repo).error).toContain(message);
});

test("a URL on github.com names a pull request of the sandbox, and none of an Enterprise Server", () => {
  const input = { pr: "https://github.com/acme/widgets/pull/12" };

  expect(parsePull(input, "127.0.0.1:8788")).toEqual({ repo: "acme/widgets", number: 12 });
  expect(parsePull(input, "github.example.com").error).toContain("is on github.com");
});

test("whatever is typed gives an error, or a plain name and a number", async () => {
  const parts = fc.constantFrom("https://", "github.com", "/", "acme", "..", "#", "pull", "12", "%2e", " ", "?", "\n");

  await fc.assert(
    fc.property(fc.array(parts, { maxLength: 12 }), (typed) => {
      const result = parse(typed.join(""), "acme/acme");
      return "error" in result || (isRepoName(result.repo) && Number.isSafeInteger(result.number) && result.number > 0);
    }),
    { seed: 1, numRuns: 2000 },
  );
});
