import { afterAll, expect, test } from "vitest";
import { personHeaders } from "../support/browser.ts";
import { startStack } from "../support/stack.ts";

const stack = await startStack();
afterAll(() => stack.close());

const DAY = 24 * 3600_000;

test("a review is kept while its person writes notes, and its agent hears when it expires", async () => {
  const agent = await stack.agent("alice", { toolsets: "all" });
  const { launchId } = await agent.call("open_code_diff", { uploads: [{ path: "new.txt", text: "one\n" }] });
  const edits = [{ entry: { type: "note", id: "first", kind: "COMMENT", body: "Rename it." } }];

  await stack.advance(20 * DAY);
  const request = { method: "POST", headers: await personHeaders(stack, "alice"), body: JSON.stringify({ edits }) };
  expect((await fetch(`${stack.url}/api/launches/${launchId}/draft`, request)).status).toBe(200);

  await stack.advance(20 * DAY);
  expect(await agent.call("pr_wait", { launchId, timeoutSeconds: 0 })).toMatchObject({ status: "waiting" });

  await stack.advance(11 * DAY);
  expect(await agent.next(/expired unanswered/)).toMatchObject({ kind: "launch", ref: launchId });
});

test("an approval that the agent has not had does not give way to newer reviews", async () => {
  const agent = await stack.agent("bob", { toolsets: "all" });
  const open = (number) => agent.call("open_code_diff", { uploads: [{ path: "new.txt", text: `${number}\n` }] });
  const { launchId } = await open(0);
  const body = JSON.stringify({ how: "sent", revision: 0 });
  await fetch(`${stack.url}/api/launches/${launchId}/finish`, {
    method: "POST",
    headers: await personHeaders(stack, "bob"),
    body,
  });

  for (let number = 1; number <= 100; number++) await open(number);
  expect(await agent.call("pr_wait", { launchId, timeoutSeconds: 0 })).toMatchObject({ status: "approved" });
});
