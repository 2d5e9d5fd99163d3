import { globSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { manifest } from "../../client/cli/package.ts";
import { codes } from "../review/scene.ts";
import { Agent } from "../support/agent.ts";
import { personHeaders } from "../support/browser.ts";
import { startStack } from "../support/stack.ts";
import { WORK_IN_FLIGHT } from "./work-in-flight.ts";

const names = globSync("*.tar.gz", { cwd: import.meta.dirname }).map((file) => basename(file, ".tar.gz"));

const knownOf = (name) => JSON.parse(readFileSync(join(import.meta.dirname, `${name}.json`), "utf8"));

async function open(name) {
  const stack = await startStack({
    saved: { archive: join(import.meta.dirname, `${name}.tar.gz`), at: knownOf(name).at },
  });
  onTestFinished(() => stack.close());
  return stack;
}

test("the first release has its fixture, and this version's has every kind of work", () => {
  expect(names).toContain("0.1.0");
  expect(Object.keys(knownOf(manifest.version).inFlight)).toEqual(Object.keys(WORK_IN_FLIGHT));
});

test.for(names)("what %s stored opens whole, and work goes on", async (name) => {
  const { ref, tokens, launchId, events } = knownOf(name);
  const stack = await open(name);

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

  expect(JSON.parse(await page(`/api/dashboard?repo=${ref.repo}`)).pulls).toMatchObject([{ number: ref.pr }]);
  expect(JSON.parse(await page(`/api/dashboard/merges?repo=${ref.repo}`)).merges).toHaveLength(1);
  expect(await page("/api/freezes")).toContain("A release");
  expect(await page(`/api/launches/${launchId}`)).toContain("A saved note");
  expect(await everything.call("open_code_diff", { ...ref, timeoutSeconds: 0 })).toMatchObject({ launchId });
  expect(await page(`/api/launches/${launchId}`)).toContain("A saved note");

  await (await stack.alice.pull(ref.pr, ref.repo)).check("test", "failure");
  await author.next(/CI failed/);
});

test.for(names.filter((name) => knownOf(name).inFlight))(
  "what %s left in flight is finished",
  { timeout: 90_000 },
  async (name) => {
    const stack = await open(name);

    for (const [kind, known] of Object.entries(knownOf(name).inFlight).toReversed()) {
      await WORK_IN_FLIGHT[kind].resume(stack, known);
    }
  },
);
