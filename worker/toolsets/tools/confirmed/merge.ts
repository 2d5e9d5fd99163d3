import { z } from "zod";
import type { Call } from "../../../api/call.ts";
import { MERGE_METHODS, type MergeMethod } from "../../../core/policy.ts";
import { type PullRef, pullName } from "../../../core/reference.ts";
import { pullRequestOf } from "../../../durable/env.ts";
import { defineAction, requestConfirmation } from "../../../human-review/index.ts";
import type { Outline } from "../../state/pull-reads.ts";

export const mergeConfirmed = defineAction({
  kind: "merge",
  scope: "merge",
  repeatable: true,
  needed: true,
  replaces: true,
  payload: z.object({
    number: z.number(),
    headSha: z.string(),
    base: z.string(),
    mergeMethod: z.enum(MERGE_METHODS).optional(),
  }),

  async perform({ number, base, ...merge }, { env, agent }, repo) {
    const ref = { repo, number };
    const object = pullRequestOf(env, ref);

    const { baseRef, url } = await object.actions.reading.outline(ref);
    if (baseRef !== base) return { status: "outdated", message: "Its base has changed, so nothing was merged." };

    const result = await object.merging.mergeConfirmed(ref, agent, merge);
    if (result.status === "merged") return { status: "done", message: "It is merged.", url, result };
    if (result.status === "enqueued") return { status: "done", message: "It is in the merge queue.", url, result };

    const message = `It was not merged: ${result.reasons.map(({ detail }) => detail).join("; ")}.`;
    return { status: "refused", message, url, result };
  },
});

export function requestMerge(call: Call, ref: PullRef, pull: Outline & { method?: MergeMethod }): Promise<object> {
  const { repo, number } = ref;
  const { headSha, baseRef, method } = pull;

  return requestConfirmation(call, mergeConfirmed, {
    repo,
    pull: { number, headSha },
    payload: { number, headSha, base: baseRef, mergeMethod: method },
    shown: {
      title: `Merge ${pullName(ref)}`,
      button: "Merge",
      link: { text: pull.title, url: pull.url },
      facts: [
        { label: "Into", value: baseRef },
        { label: "Method", value: method ?? "the merge queue's" },
        { label: "Files changed", value: String(pull.changedFiles) },
      ],
      passages: [],
    },
  });
}
