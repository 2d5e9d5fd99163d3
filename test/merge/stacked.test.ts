import { afterAll, expect, test } from "vitest";
import { startStack } from "../support/stack.ts";

const stack = await startStack();
afterAll(() => stack.close());

const codes = (reasons) => reasons.map(({ code }) => code);
const expedite = (agent, pull) => agent.call("pr_expedite", { ...pull.ref, autonomy: "auto" });

async function green(repo, options = {}) {
  const pull = await repo.openPull({ files: { [`docs/${crypto.randomUUID()}.md`]: "Hello\n" }, ...options });
  await pull.check("test", "success");
  return pull;
}

async function stacked(branch = "feature") {
  const repo = await stack.createRepo({ policy: { ciGraceSeconds: 0, autoMerge: true } });
  const below = await green(repo, { branch });

  return { repo, below, above: await green(repo, { base: branch }), agent: await stack.agent("alice") };
}

test("a branch that was pushed to after its merge may be in use, so its children stay and their agents are told", async () => {
  const { below, above, agent } = await stacked();
  await below.merge();
  await below.push({ "late.txt": "late\n" });
  await stack.quiet();

  const started = await agent.call("pr_monitor", { action: "start", ...above.ref, autoMerge: true });
  expect(started.next).toContain('Change its base to "main" (by gh pr edit, or the toolset pull)');
  await stack.quiet();
  expect(codes((await expedite(agent, above)).reasons)).toEqual(["base-ended"]);

  await agent.call("pr_monitor", { action: "stop", ...above.ref });
  await above.update({ base: "main" });
  expect(await expedite(agent, above)).toMatchObject({ status: "merged", reasons: [] });
});

test("a protected branch whose pull request was closed takes no merge, until another is opened from it", async () => {
  const { repo, below, above, agent } = await stacked();
  await stack.alice.rest(`POST /repos/${repo.name}/rulesets`, {
    name: "feature",
    enforcement: "active",
    conditions: { ref_name: { include: ["refs/heads/feature"] } },
    rules: [{ type: "non_fast_forward" }],
  });
  await below.close();
  expect(codes((await expedite(agent, above)).reasons)).toEqual(["base-ended"]);

  await stack.alice.rest(`POST /repos/${repo.name}/pulls`, { head: "feature", base: "main", title: "Again" });
  expect((await expedite(agent, above)).status).toBe("merged");
});

test("develop takes merges after a release from it", async () => {
  const { below, above, agent } = await stacked("develop");
  await below.merge("merge");

  expect((await expedite(agent, above)).status).toBe("merged");
  expect((await agent.call("pr_status", above.ref)).next).toBe("Nothing is left to do.");
});

test("work that a person merges into an ended branch is not called done, even once that is deleted", async () => {
  const { repo, below, above, agent } = await stacked();
  await agent.call("pr_monitor", { action: "start", ...above.ref });
  await stack.faults({ dropWebhooks: 1 });
  await below.merge();
  await stack.settle();
  await stack.faults();
  await above.as(stack.bob).merge();
  expect((await agent.next(/Merged by bob/)).text).toContain('Next: Its work has not reached "main"');

  await stack.alice.rest(`DELETE /repos/${repo.name}/git/refs/heads/feature`);
  const status = await agent.call("pr_status", { ...above.ref, headSha: "0000000" });
  expect(status.blockers.at(-1).detail).toContain("#1, which is merged");
});

test("work that went to main with the pull request below is done", async () => {
  const { repo, below, above, agent } = await stacked();
  await above.merge();
  await below.merge();
  await stack.alice.rest(`DELETE /repos/${repo.name}/git/refs/heads/feature`);

  expect((await agent.call("pr_status", above.ref)).next).toBe("Nothing is left to do.");
});

test("a new branch on top of a held pull request does not land it", async () => {
  const { below, above, agent } = await stacked();
  await below.addLabel("hold");
  await above.update({ base: "main" });
  await stack.quiet();
  expect(codes((await expedite(agent, above)).reasons)).toEqual(["contains-held"]);

  await below.removeLabel("hold");
  await stack.settle();
  expect((await expedite(agent, above)).status).toBe("merged");
});

test("a proposal and the page's dry run name the held pull request that it contains", async () => {
  const { below, above, agent } = await stacked();
  await below.addLabel("hold");
  await above.update({ base: "main" });
  await stack.quiet();

  const proposal = await agent.call("pr_expedite", { ...above.ref, autonomy: "propose" });
  expect(codes(proposal.reasons)).toEqual(["contains-held"]);

  const page = await fetch(`${stack.url}/api/dashboard/pulls/${above.repo}/${above.number}`, {
    headers: { authorization: `Bearer ${agent.token}` },
  });
  expect(codes((await page.json()).gate.flatMap(({ reasons }) => reasons))).toEqual(["contains-held"]);
});
