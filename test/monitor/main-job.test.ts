import { afterAll, expect, test } from "vitest";
import { startStack } from "../support/stack.ts";

const READY = "ready-for-human-review";
const stack = await startStack();
afterAll(() => stack.close());

test.for(["2025", "2026-07-28"])(
  "an agent is told that CI failed, pushes a fix and gets the label (%s)",
  async (era) => {
    const repo = await stack.createRepo();
    const pull = await repo.openPull({ files: { "src/sum.ts": "export const sum = 1 - 1;\n" } });
    await pull.check("test", "in_progress");
    const agent = await stack.agent("alice", { era });

    const started = await agent.call("pr_monitor", { action: "start", ...pull.ref });
    expect(started).toMatchObject({ status: "started", ready: false, ci: "pending", turn: { who: "ci" } });
    await agent.next(/monitor started/);

    await pull.check("test", "failure");
    const failed = await agent.next(/CI failed/);
    expect(failed).toMatchObject({ kind: "report", pr: `${repo.name}#${pull.number}` });
    expect(failed.text).toBe(
      [
        `[PR Monitor] ${repo.name}#${pull.number} at ${pull.headSha.slice(0, 7)}`,
        '- CI failed: "test"',
        'Not ready: CI failed: "test".',
        "Next: Call pr_brief. Fix the cause of the failure, and push.",
      ].join("\n"),
    );

    await pull.push({ "src/sum.ts": "export const sum = 1 + 1;\n" });
    await pull.check("test", "success");
    await agent.next(/now ready/);
    await expect.poll(() => pull.labels()).toEqual([READY]);

    expect(await agent.call("pr_status", pull.ref)).toMatchObject({
      ready: true,
      ci: "passing",
      mergeable: "mergeable",
      headSha: pull.headSha,
      blockers: [],
      turn: { who: "person" },
    });

    await pull.merge();
    await agent.next(/Merged by alice/);
    expect(await agent.call("pr_monitor", { action: "status", pr: "all" })).toMatchObject({ monitors: [] });
  },
);
