import { expect, test, vi } from "vitest";
import { agentOf, alice, check, codes, judged } from "../../../../test/support/judged.ts";
import { merge } from "../../../github/merge/merges.ts";
import { Merger } from "./merger.ts";

// These races last for one call between two objects, so no test from outside can be sure to hit them.
const mergeTurn = vi.hoisted(() => ({ take: async () => true, confirm: vi.fn(), release: async () => undefined }));

vi.mock("../../env.ts", () => ({ repositoryOf: () => ({ mergeTurn }), githubAs: () => undefined }));
vi.mock("../../../github/merge/merges.ts");

const mergeable = judged({ pull: { checks: [check("test", "passed")] } });
const claimed = { ...mergeable, standing: { ...mergeable.standing, claims: [{ agent: "bob/reviewer" }] } };

test.for([
  ["nothing changes", mergeable, true, []],
  ["a review is claimed", claimed, true, ["changing"]],
  ["the turn has passed to another", mergeable, false, ["changing"]],
])("between the gate and the write, %s", async ([, later, keepsTurn, refusals]) => {
  let view = mergeable;
  vi.mocked(merge).mockClear();
  mergeTurn.confirm.mockImplementation(async () => {
    view = later;
    return keepsTurn;
  });

  const ground = { store: { cell: () => ({ get: vi.fn(), set: vi.fn() }) }, scheduler: { add: vi.fn() } };
  const pull = { ground, ref: {}, view: () => view, reader: { apply: vi.fn() } };
  const merger = new Merger({ pull }, { intend: vi.fn(), answered: vi.fn() });
  const attempt = { agent: agentOf(alice), path: "expedite", reasons: [] };
  const { reasons } = await merger.inTurn((mergeInTurn) => mergeInTurn(view, attempt));

  expect(codes(reasons)).toEqual(refusals);
  expect(merge).toHaveBeenCalledTimes(refusals.length === 0 ? 1 : 0);
});
