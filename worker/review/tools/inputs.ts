import { z } from "zod";
import { type NextSteps, pullInput, shaInput } from "../../api/tool.ts";
import { strictObject } from "../../core/input.ts";
import { CONFIDENCES, FINDING_SCOPES, SEVERITIES, STATUSES } from "../rules/finding.ts";
import { MODES } from "../rules/rounds.ts";

/** The length is left out of the schema that a model reads, and is told in the error instead. */
export function prose(atLeast = 1): z.ZodString {
  const message = atLeast === 1 ? "must not be empty" : `must be ${atLeast} characters or more`;

  return z
    .string()
    .trim()
    .refine((text) => text.length >= atLeast, message);
}

export const findingId = z
  .string()
  .trim()
  .regex(/^\w[\w.:/-]{0,79}$/, "must be up to 80 letters, digits, dots and dashes, such as null-deref");

const path = prose()
  .max(4096)
  .overwrite((text) => text.replace(/^\.\//, ""));
const line = z.number().int().min(1);

export const finding = strictObject({
  id: findingId,
  title: prose().max(300).optional(),
  severity: z.enum(SEVERITIES).optional(),
  confidence: z.enum(CONFIDENCES).optional(),
  scope: z.enum(FINDING_SCOPES).optional(),
  status: z.enum(STATUSES).optional(),
  blocking: z.boolean().optional(),
  path: path.optional(),
  line: line.optional(),
  evidence: z.string().trim().optional(),
  remediation: z.string().trim().optional(),
  reopenedBecause: z.string().trim().optional(),
});

export const comment = strictObject({
  path,
  line: line.optional(),
  side: z.enum(["LEFT", "RIGHT"]).optional(),
  body: prose(),
});

export const requestInput = {
  ...pullInput,
  reviewers: z.array(prose().max(200)).max(50).optional().describe("login or login/agent. Default: the policy's"),
  people: z.array(prose().max(200)).max(15).optional().describe("Humans to ask: login or org/team"),
  skills: z.array(prose().max(200)).max(50).optional().describe("Checklists to add, such as security"),
};

const STOP = "Stop. An event says if you are needed.";

export const afterReviewing: NextSteps = {
  completed: STOP,
  enriched: STOP,
  reviewed: STOP,
  refused: "Nothing was posted. Correct each problem and post again; if the head moved, call review_claim first.",
};

export const reviewInput = {
  ...pullInput,
  reviewedSha: shaInput,
  summary: prose(),
  findings: z.array(finding).max(500).optional(),
  mode: z.enum(MODES).optional(),
};
