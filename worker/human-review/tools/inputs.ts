import { z } from "zod";
import { strictObject } from "../../core/input.ts";
import { LONGEST_TEXT, NOTE_KINDS } from "../rules/draft.ts";

export const textInput = z.string().max(LONGEST_TEXT);
export const pathInput = z.string().min(1).max(4096);

export const linesInput = {
  line: z.int().positive(),
  startLine: z.int().positive().optional(),
  side: z.enum(["LEFT", "RIGHT"]).optional().describe("LEFT is the old code. Default: RIGHT"),
};

const prefill = strictObject({
  path: pathInput.optional(),
  ...linesInput,
  line: linesInput.line.optional(),
  kind: z.enum(NOTE_KINDS).optional(),
  body: textInput,
  replacement: textInput.optional(),
});

export const stepsInput = z
  .array(
    strictObject({
      text: z.string().max(2000).describe("A sentence on what this step does"),
      files: z.array(pathInput).min(1).max(100).describe("Paths, or path:10-40 for those lines"),
    }),
  )
  .max(200);

/** What every tool that opens a review takes. */
export const launchInput = {
  comments: z.array(prefill).max(500).optional().describe("Notes to prefill"),
  workspace: z
    .string()
    .optional()
    .describe("The checkout, through Pi, the bridge or the CLI. Default: the working directory"),
  title: z.string().max(300).optional(),
  uploads: z
    .array(strictObject({ path: pathInput, text: z.string().optional() }))
    .optional()
    .describe("Whole files that are not on GitHub"),
  timeoutSeconds: z.number().min(0).optional(),
};

export type LaunchInput = z.output<z.ZodObject<typeof launchInput>>;
