import { z } from "zod";
import { defineTool } from "../../api/tool.ts";
import { strictObject } from "../../core/input.ts";
import { pullName } from "../../core/reference.ts";
import { OPINIONS } from "../rules/records.ts";
import { afterReviewing, comment, finding, findingId, prose, reviewInput } from "./inputs.ts";

const assessment = strictObject({ findingId, disposition: z.enum(["confirm", "refute"]), rationale: prose() });

export const reviewEnrich = defineTool({
  name: "review_enrich",
  toolset: "review",
  scope: "write",
  cost: 1,
  description:
    "Post a second opinion on the primary review, with an assessment of each of its findings. Findings follow " +
    "review_complete's rules. On `waiting`, stop until your inbox wakes you; on `promote`, call review_complete.",
  input: {
    ...reviewInput,
    verdict: z.enum(OPINIONS),
    assessments: z.array(assessment).max(500).optional(),
    newFindings: z
      .array(z.union([finding, comment], "must be a valid finding, with an id, or a comment with a path and a body"))
      .max(100)
      .optional(),
  },
  next: afterReviewing,

  async run({ repo, pr, verdict, assessments = [], findings = [], newFindings = [], ...review }, call) {
    const { ref, object } = await call.pull({ repo, pr });

    const submitted = await object.reviews.submit(ref, call.agent, {
      ...review,
      opinion: verdict,
      assessments,
      findings: [...findings, ...newFindings.filter((item) => "id" in item)],
      comments: newFindings.filter((item) => "body" in item),
    });
    return { pr: pullName(ref), ...submitted };
  },
});
