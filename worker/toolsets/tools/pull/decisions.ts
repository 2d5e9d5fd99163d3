import { z } from "zod";
import { pullInput, shaInput } from "../../../api/tool.ts";
import { MERGE_METHODS } from "../../../core/policy.ts";
import { refused } from "../../../core/reason.ts";
import type { ReasonCode } from "../../../core/reason-codes.ts";
import { shortSha } from "../../../core/text.ts";
import { requestReview } from "../../../human-review/index.ts";
import { requestMerge } from "../confirmed/merge.ts";
import { body, path, remark } from "../inputs.ts";
import { type ToolAction, toolAction } from "../toolset.ts";

/** Refusals that end by themselves, usually before a person has got to the button. */
const PASSING: ReasonCode[] = ["ci-grace", "changing", "mergeability-unknown"];

const headSha = shaInput.optional().describe("The head you looked at");

const lineComment = z.strictObject({
  path,
  line: z.int().positive(),
  side: z.enum(["LEFT", "RIGHT"]).default("RIGHT"),
  body: remark,
});

function review(verdict: "approve" | "request_changes"): ToolAction {
  return toolAction({
    scope: "write",
    input: { ...pullInput, headSha, body: body.optional(), comments: z.array(lineComment).max(100).optional() },

    async run({ headSha, ...review }, call) {
      const { ref, object } = await call.pull(review);

      const commitId = headSha ?? (await object.actions.reading.outline(ref)).headSha;
      return requestReview(call, { ...review, commitId, verdict });
    },
  });
}

export const approve = review("approve");
export const requestChanges = review("request_changes");

export const merge = toolAction({
  scope: "merge",
  input: { ...pullInput, headSha, mergeMethod: z.enum(MERGE_METHODS).optional() },

  async run({ headSha, mergeMethod, ...input }, call) {
    const { ref, object } = await call.pull(input);
    const { reasons, ...pull } = await object.actions.reading.prospects(ref, { headSha, method: mergeMethod });
    if (pull.state === "merged")
      return { status: "merged", reasons: reasons.filter(({ code }) => code === "base-ended"), url: pull.url };

    if (headSha && !pull.headSha.startsWith(headSha)) {
      reasons.unshift({
        code: "head-moved",
        detail: `the head is ${shortSha(pull.headSha)}, not ${shortSha(headSha)}`,
      });
    }

    // The person is not asked for what the gate would refuse. It judges again when they press.
    const mayPass = reasons.every(({ code }) => PASSING.includes(code));
    return mayPass ? requestMerge(call, ref, pull) : refused(...reasons);
  },
});
