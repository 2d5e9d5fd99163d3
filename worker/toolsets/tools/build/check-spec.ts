import { z } from "zod";
import { repoInput } from "../../../api/tool.ts";
import { clip } from "../../../core/paging.ts";
import { Problem } from "../../../core/problem.ts";
import { count } from "../../../core/text.ts";
import { streamFile } from "../../../github/contents.ts";
import { checkWorkflow, MAX_SPEC_LENGTH } from "../../../github/workflow-spec.ts";
import { branch, path } from "../inputs.ts";
import { type ActionCall, toolAction } from "../toolset.ts";
import { namedRepo } from "./target.ts";

const ERRORS_SHOWN = 30;

const input = z.object({ repo: repoInput, content: z.string().max(MAX_SPEC_LENGTH), path, ref: branch }).partial();

async function contentOf(call: ActionCall, { repo, content, path, ref }: z.output<typeof input>): Promise<string> {
  if (content !== undefined && path === undefined) {
    if (repo !== undefined) await call.repo(repo);
    return content;
  }
  if (content !== undefined || path === undefined) {
    throw new Problem("input", "check_spec takes either the workflow's content, or repo and its path.");
  }

  let text = "";
  for await (const chunk of await streamFile(call.github, await namedRepo(call, repo), path, ref)) {
    text += chunk;
    if (text.length > MAX_SPEC_LENGTH) throw new Problem("too-large", "That file is over 128 KB. Split the workflow.");
  }
  return text;
}

export const checkSpec = toolAction({
  scope: "read",
  input: input.shape,

  async run(given, call) {
    const all = await checkWorkflow(await contentOf(call, given));

    // A message quotes the file.
    const errors = all
      .slice(0, ERRORS_SHOWN)
      .map(({ message, ...place }) => ({ ...place, untrusted: { message: clip(message, 500) } }));
    const omitted = all.length > ERRORS_SHOWN ? count(all.length - ERRORS_SHOWN, "more error") : undefined;
    return { status: all.length === 0 ? "valid" : "invalid", errors, omitted };
  },
});
