import { expect, test } from "vitest";
import { alice, codes, judged } from "../../../../test/support/judged.ts";
import { planPullEdit } from "../../../toolsets/rules/edit-guards.ts";
import { refusals } from "./index.ts";

const refused = (pull, policy) => codes(refusals(judged({ pull, policy })));
const each = (text) => text.trim().split(/\s*[|\n]\s*/);

test.for(
  each(`
    do-not-merge/hold | do-not-merge/work-in-progress | do not merge | DO NOT MERGE YET | DoNotMerge | do_not_merge
    🚫 Don't merge | donotmerge | DNM | no-merge | WIP | 🚧 wip | Work In Progress | status: on hold | on-hold | S-blocked
  `),
)("the label %s holds", (label) => {
  expect(refused({ labels: ["docs", label] })).toEqual(["hold-label"]);
});

test.for(
  each("threshold | placeholder | holdings | swipe | wipe-cache | unblocked | not-blocked | no-merge-conflicts"),
)("the label %s does not hold", (label) => {
  expect(refused({ labels: [label] })).toEqual([]);
});

test("a team's own hold label counts in any spelling, and not as part of another", () => {
  const policy = { holdLabels: ["needs-qa", "🛑"] };
  const held = ["Needs QA", "🛑", "needs-qa-docs", "🎉"].map((label) => refused({ labels: [label] }, policy).length);

  expect(held).toEqual([1, 1, 0, 0]);
});

test.for(
  each(`
    WIP: cart | [WIP] cart | wip cart | (wip) cart | Cart [wip] | Cart WIP | feat: WIP cart | feat(wip): cart | 🚧 Cart
    Draft: cart | [Draft] cart | [DNM] cart | Do not merge - cart | Cart DO NOT MERGE please | Cart (don't merge yet)
    [HOLD] cart | On hold: cart | Work in progress: cart
  `),
)("the title %s holds", (title) => {
  expect(refused({ title })).toEqual(["hold-title"]);
});

test.for(
  each(`
    Wipe the cache | Swipe to delete | Hold the lock while writing | Draft the release notes | Add a WIP limit
    fix(draft): keep the text | fix: do not merge adjacent cells | Bump wip from 1.0.0 to 1.0.1 | Raise the threshold
  `),
)("the title %s does not hold", (title) => {
  expect(refused({ title })).toEqual([]);
});

test.for([
  [{ removeLabels: ["do-not-merge/hold"] }, ["hold-label"]],
  [{ title: "Cart" }, ["hold-title"]],
  [{ title: "[WIP] Cart and checkout" }, []],
])("an agent's edit %j needs the person for %j", ([wish, cautions]) => {
  const evaluation = judged({ pull: { title: "WIP: cart", labels: ["do-not-merge/hold"] } });

  expect(codes(planPullEdit(wish, evaluation, { userId: alice.id, drafted: false }).cautions)).toEqual(cautions);
});
