import { globSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { codes } from "../review/scene.ts";
import { Agent } from "../support/agent.ts";
import { personHeaders } from "../support/browser.ts";
import { startStack } from "../support/stack.ts";

const names = globSync("*.tar.gz", { cwd: import.meta.dirname }).map((file) => basename(file, ".tar.gz"));

test("the first release has its fixture", () => {
  expect(names).toContain("0.1.0");
});

test.for(names)("what %s stored opens whole, and work goes on", async (name) => {
  const path = join(import.meta.dirname, name);
  const { at, ref, tokens, launchId, events } = JSON.parse(readFileSync(`${path}.json`, "utf8"));
  const stack = await startStack({ saved: { archive: `${path}.tar.gz`, at } });
  onTestFinished(() => stack.close());

  const [author, reviewer, everything] = await Promise.all(
    Object.values(tokens).map((token) => Agent.connect(stack.url, token, { toolsets: "all" })),
  );
  const headers = await personHeaders(stack, "alice");
  const page = async (route) => (await fetch(stack.url + route, { headers })).text();

  expect((await author.call("pr_wait", { cursor: 0 })).events).toEqual(
    events.map((event) => ({ ...event, subscription: expect.any(String) })),
  );
  expect(codes(await author.call("pr_status", ref))).toEqual(["feedback", "review-blocker", "review-claimed"]);
  expect((await author.call("pr_monitor", { action: "feedback", ...ref })).items).toMatchObject([
    { author: "bob/reviewer" },
    { author: "bob/reviewer" },
  ]);
  expect((await reviewer.call("pr_watch", ref)).action).toBe("wait");
  expect(JSON.stringify(await everything.call("github_watch", { action: "list" }))).toContain("watchId");

  expect(JSON.parse(await page("/api/dashboard")).pulls).toMatchObject([{ number: ref.pr }]);
  expect(JSON.parse(await page("/api/dashboard/merges")).merges).toHaveLength(1);
  expect(await page("/api/freezes")).toContain("A release");
  expect(await page(`/api/launches/${launchId}`)).toContain("A saved note");

  await (await stack.alice.pull(ref.pr, ref.repo)).check("test", "failure");
  await author.next(/CI failed/);
});
