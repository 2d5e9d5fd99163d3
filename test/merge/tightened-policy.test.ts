import { afterAll, describe, expect, test } from "vitest";
import { startStack } from "../support/stack.ts";
import { pinned, upgradeScene } from "../upgrades/scene.ts";
import { requiring } from "./queue-scene.ts";

const stack = await startStack();
afterAll(() => stack.close());

const policy = { autoMerge: true, ciGraceSeconds: 0, announceOnStart: false };
const byCall = ["pr_approve_dep_upgrade", { autonomy: "auto" }];
const byMonitor = ["pr_monitor", { action: "start", autoMerge: true }];

describe.for([
  ["Pullwire's", [], "pullwire/queue"],
  ["GitHub's", [requiring("test"), { type: "merge_queue" }], "gh-readonly-queue"],
])("a merge that waits in %s queue", ([, rules, branches]) => {
  async function queued([tool, input]) {
    const { repo, queue, agent, open } = await upgradeScene(stack, { policy });
    if (rules.length > 0) await queue.addRuleset("~DEFAULT_BRANCH", rules, { adminsBypass: true });

    const pull = await open(pinned("a", "1.1.0"));
    await repo.push({ "moved.txt": "moved\n" });
    await agent.call(tool, { ...pull.ref, ...input });

    const isTested = async () => {
      await stack.quiet();
      return (await queue.rest("GET", `git/matching-refs/heads/${branches}`)).length > 0;
    };
    expect(await isTested()).toBe(true);

    const change = (keys) => repo.push({ ".github/pullwire.yml": JSON.stringify({ ...policy, ...keys }) });
    return { queue, pull, isTested, change };
  }

  test.for([
    [{ upgrades: { rules: [{ allow: "patch" }] } }, byCall, "rules on upgrades have changed"],
    [{ require: { humanApproval: ["a/"] } }, byCall, "a person other than the author must approve"],
    [{ require: { agentReviews: 1 } }, byCall, "needs the approval of 1 agent"],
    [{ autoMerge: false }, byMonitor, "does not set autoMerge"],
  ])("is taken out under %j, and its agent is told", async ([keys, asking, why]) => {
    const { queue, pull, isTested, change } = await queued(asking);
    await change(keys);

    expect([await isTested(), await queue.merged([pull])]).toEqual([false, [false]]);
    expect((await queue.told()).join()).toContain(why);
  });

  test("stays when another key changes", async () => {
    const { isTested, change } = await queued(byCall);
    await change({ stallMinutes: 20 });

    expect(await isTested()).toBe(true);
  });
});
