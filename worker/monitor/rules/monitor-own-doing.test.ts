import { expect, test } from "vitest";
import { agentOf, alice, check, HEAD, judged, NOW, OLD_HEAD } from "../../../test/support/judged.ts";
import { textForModel } from "../../core/event-text.ts";
import { MINUTE } from "../../core/time.ts";
import { caughtUp, step } from "./monitor.ts";

const agent = agentOf(alice);
const running = { checks: [check("test", "pending")] };
const commit = (sha, authorLogin = "alice") => ({ sha, authorLogin, signed: true, signedByGitHub: true });
const moved = (...added) => ({ commits: [commit(OLD_HEAD), ...added] });

/** The reports of a monitor that knew a ready OLD_HEAD. Each state lasts longer than the wait for quiet. */
function reports(states, { updatingFrom, ...facts }) {
  const blank = { agent, timing: {}, startedAt: NOW, activeAt: NOW, told: [], toldReady: false };
  let monitor = { ...caughtUp(blank, judged({ pull: { headSha: OLD_HEAD } })), updatingFrom };
  let now = NOW;

  return states.flatMap((pull) =>
    [0, 1].flatMap(() => {
      now += MINUTE;
      const result = step(monitor, judged({ pull, monitors: [monitor], now, ...facts }));
      monitor = result.monitor;
      return result.report ? textForModel({ facts: result.report }) : [];
    }),
  );
}

test("its own update of the branch wakes an agent only when that is ready again", () => {
  const updated = moved(commit(HEAD));

  expect(reports([{ ...updated, ...running }, updated], { updatingFrom: OLD_HEAD })).toEqual([
    expect.stringMatching(/: now ready\n- CI: passed\n/),
  ]);
});

test("a push that overtakes its update is news", () => {
  const [report] = reports([{ ...moved(commit(HEAD, "bob")), ...running }], { updatingFrom: OLD_HEAD });

  expect(report).toContain("no longer ready");
});

test("with auto-merge, neither a push, nor passing CI, nor readiness wakes it", () => {
  expect(reports([running, {}], { merger: agent })).toEqual([]);
});

test("with auto-merge, a failure still wakes it", () => {
  expect(reports([running, { checks: [check("test", "failed")] }], { merger: agent })).toEqual([
    expect.stringContaining('CI failed: "test"'),
  ]);
});
