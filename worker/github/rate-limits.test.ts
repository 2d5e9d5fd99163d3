import { expect, test } from "vitest";
import { costOf, pauseOf } from "./rate-limits.ts";

const reset = Math.ceil(Date.now() / 1000) + 600;
const spent = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": String(reset) };
const left = { ...spent, "x-ratelimit-remaining": "4000" };
const SECONDARY = "You have exceeded a secondary rate limit.";

test.for([
  ["https://api.github.com/graphql", "graphql"],
  ["https://github.example.com/api/graphql", "graphql"],
  ["/search/issues", "search"],
  ["/repos/{owner}/{repo}", "core"],
  ["https://api.github.com/repos/acme/graphql", "core"],
])("%s spends %s", ([route, resource]) => {
  expect(costOf({ method: "GET", url: route }).resource).toBe(resource);
});

test.for([
  ["GET /repos/{owner}/{repo}/issues", "read"],
  ["POST /repos/{owner}/{repo}/issues", "content"],
  ["POST /repos/{owner}/{repo}/pulls", "content"],
  ["POST /repos/{owner}/{repo}/issues/{issue_number}/comments", "content"],
  ["POST /repos/{owner}/{repo}/pulls/{pull_number}/reviews", "content"],
  ["POST /repos/{owner}/{repo}/pulls/{pull_number}/comments/{comment_id}/replies", "content"],
  ["POST /repos/{owner}/{repo}/issues/{issue_number}/labels", "write"],
  ["PATCH /repos/{owner}/{repo}/issues/comments/{comment_id}", "write"],
  ["POST https://api.github.com/graphql query", "read"],
  ["POST https://api.github.com/graphql mutation", "write"],
])("%s counts as %s", ([request, kind]) => {
  const [method, url, query] = request.split(" ");

  expect(costOf({ method, url, query }).kind).toBe(kind);
});

test("a spent budget pauses itself alone, until its reset", () => {
  const data = { errors: [{ type: "RATE_LIMITED" }] };

  expect(pauseOf("core", { status: 403, headers: spent })).toEqual({ resource: "core", until: reset * 1000 });
  expect(pauseOf("graphql", { status: 200, headers: spent, data })).toEqual({
    resource: "graphql",
    until: reset * 1000,
  });
});

test.for([
  [{ ...left, "retry-after": "30" }, 30],
  [left, 60],
])("a secondary limit pauses every budget, for as long as it says or a minute", ([headers, seconds]) => {
  const { resource, until } = pauseOf("core", { status: 403, headers }, SECONDARY);

  expect(resource).toBeUndefined();
  expect((until - Date.now()) / 1000).toBeCloseTo(seconds, -1);
});

test("neither a refusal of access nor the last request of a budget is a pause", () => {
  expect(pauseOf("core", { status: 403, headers: left }, "Resource not accessible")).toBeUndefined();
  expect(pauseOf("core", { status: 200, headers: spent })).toBeUndefined();
});
