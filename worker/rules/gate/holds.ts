import { hasLabel } from "../label.ts";
import { obstacles } from "../obstacles.ts";
import type { Reason } from "../reason.ts";
import { list, quote, shortSha } from "../text.ts";
import { iso } from "../time.ts";
import type { View } from "../view.ts";
import type { Rail } from "./facts.ts";

export const open: Rail = {
  name: "Open",
  refuse: ({ pull }) => [pull.state !== "open" && obstacles.ended(pull), pull.draft && obstacles.draft],
  evidence: ({ pull }) => `${pull.draft ? "draft" : pull.state} at ${shortSha(pull.headSha)}`,
};

export function holdsOf(view: View): (Reason | false | undefined)[] {
  const label = view.policy.holdLabels.find((name) => hasLabel(view, name));
  const { freeze } = view.context;
  const held = view.mark?.kind === "held" && view.mark.headSha === view.pull.headSha;

  return [
    label !== undefined && { code: "hold-label", detail: `it is labelled ${quote(label)}` },
    freeze && { code: "frozen", detail: `${freeze.by} froze ${freeze.target}: ${quote(freeze.reason)}` },
    held && { code: "held", detail: "this head was marked as not ready" },
  ];
}

export const holds: Rail = {
  name: "Holds",
  refuse: holdsOf,
  evidence: ({ policy }) =>
    `looked for a freeze and for the labels ${list(policy.holdLabels.map(quote)) || "(none set)"}`,
};

export const policy: Rail = {
  name: "Policy",
  refuse: ({ context: { policyError } }) => [
    policyError !== undefined && {
      code: "policy-invalid",
      detail: `the policy is broken: ${policyError.replace(/\s+/g, " ")}`,
    },
  ],
  evidence: ({ context }) =>
    `read from ${quote(context.defaultBranch)} at ${shortSha(context.defaultSha ?? "nothing")}`,
};

export const notStacked: Rail = {
  name: "Not stacked",
  refuse({ pull, context }) {
    const [below] = pull.basePulls;
    const isTrunk = pull.baseRef === context.defaultBranch || context.rules.protected;

    return [below !== undefined && !isTrunk && { code: "stacked", detail: `its base is the branch of #${below}` }];
  },
  evidence: ({ pull }) => `into ${quote(pull.baseRef)}`,
};

export const changing: Reason = { code: "changing", detail: "it changed on GitHub while it was being judged" };

export const whole: Rail = {
  name: "Everything read",
  refuse({ pull, stale }) {
    // The rails that depend on the commits check that list themselves.
    const lists = pull.truncated.filter((name) => name !== "commits");

    return [
      lists.length > 0 && { code: "truncated", detail: `it has more ${list(lists)} than can be read` },
      pull.baseSha === undefined && { code: "unreadable", detail: "its base branch could not be read" },
      stale && changing,
    ];
  },
  evidence: ({ pull }) => `read at ${iso(pull.readAt)}`,
};
