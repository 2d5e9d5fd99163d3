import { z } from "zod";
import type { Call, Target } from "../../../api/call.ts";
import { pullInput, repoInput } from "../../../api/tool.ts";
import { Problem } from "../../../core/problem.ts";
import type { RepoRef } from "../../../core/reference.ts";
import { id } from "../inputs.ts";

export const runInput = { repo: repoInput, run: id };

export const workflowInput = z
  .union([z.int().positive(), z.string().trim().max(255)])
  .transform((workflow) => String(workflow).replace(/^\.github\/workflows\//, ""))
  .refine((workflow) => /^(\d+|[^/]+\.ya?ml)$/.test(workflow), "must be a workflow's file, such as ci.yml, or its id")
  .describe("File, such as ci.yml");

export const buildInput = {
  repo: repoInput.optional(),
  pr: pullInput.pr.optional(),
  run: id.optional(),
  job: id.optional(),
};

export type Build = { repo: RepoRef } & ({ job: number } | { run: number } | { pull: Target });

export function namedRepo(call: Call, name: string | undefined): Promise<RepoRef> {
  if (name === undefined) throw new Problem("input", 'Pass repo ("owner/name").');

  return call.repo(name);
}

/** Where several are named, the narrowest counts. */
export async function buildOf(
  call: Call,
  { repo, pr, run, job }: z.output<z.ZodObject<typeof buildInput>>,
): Promise<Build> {
  const pull = pr === undefined ? undefined : await call.pull({ repo, pr });
  const checked = pull?.ref.repo ?? (await namedRepo(call, repo));

  if (job) return { repo: checked, job };
  if (run) return { repo: checked, run };
  if (pull) return { repo: checked, pull };

  throw new Problem("input", "Name a pull request (pr), a run or a job.");
}
