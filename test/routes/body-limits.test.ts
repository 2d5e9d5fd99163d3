import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { afterAll, describe, expect, test } from "vitest";
import { personHeaders } from "../support/browser.ts";
import { startStack } from "../support/stack.ts";

const MB = 1024 * 1024;

const stack = await startStack();
afterAll(() => stack.close());

const agent = await stack.agent("alice");
const bearer = { authorization: `Bearer ${agent.token}` };
const person = await personHeaders(stack, "alice");

/** Like most clients, it fails unless its whole body is taken. */
async function post(path, headers, size) {
  const sending = request(stack.url + path, { method: "POST", headers, agent: false });
  const [[response]] = await Promise.all([once(sending, "response"), once(sending.end(Buffer.alloc(size)), "finish")]);

  return { status: response.statusCode, text: await text(response) };
}

describe.for([
  ["of a stated length", {}],
  ["in chunks", { "transfer-encoding": "chunked" }],
])("a body %s", ([, framing]) => {
  test.for([
    ["/mcp", bearer, "16 MB"],
    ["/webhook", {}, "4 MB"],
    ["/api/freeze", bearer, "64 KB"],
    ["/oauth/token", {}, "64 KB"],
    ["/authorize", person, "64 KB"],
    ["/api/launches/review_x/draft", person, "8 MB"],
    ["/api/confirmations/confirm_x/confirm", person, "64 KB"],
  ])("that is too large for %s gets the limit's message", async ([path, headers, limit]) => {
    const answer = await post(path, { ...headers, ...framing }, path === "/mcp" ? 16 * MB + 1 : 30 * MB);

    expect(answer).toEqual({ status: 413, text: expect.stringContaining(limit) });
  });

  test("that is refused unread gets the reason", async () => {
    expect(await post("/mcp", framing, 30 * MB)).toEqual({ status: 401, text: expect.stringContaining("token") });
  });
});

test("a request of too many values is refused before it is parsed, and commas in text are no values", async () => {
  const pr = "acme/widgets#999";

  await expect(agent.call("pr_request_review", { pr, reviewers: Array(200_000).fill(0) })).rejects.toThrow(
    "100,000 values",
  );
  await expect(agent.call("pr_status", { pr, note: '\\",['.repeat(200_000) })).rejects.toThrow('unknown key "note"');
});
