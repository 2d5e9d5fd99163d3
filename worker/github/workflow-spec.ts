import { Document, type Node, parseDocument, visit } from "yaml";
import { lineOverLimit } from "../core/input.ts";
import { messageOf } from "../core/log.ts";
import { Problem } from "../core/problem.ts";

export const MAX_SPEC_LENGTH = 128_000;
const MAX_ALIASES = 200;
/** Each alias is looked up by a walk through all of them. */
const MAX_TOKENS = 30_000;

interface SpecError {
  line?: number;
  column?: number;
  message: string;
}

/** GitHub's parser expands every alias, so a few nested ones could take all of the Worker's memory. */
function expandsTooFar(content: string): boolean {
  const document = parseDocument(content, { uniqueKeys: false, prettyErrors: false });
  const parts: (Document | Node)[] = document.errors.length > 0 ? [] : [document];
  let length = 0;

  for (const part of parts) {
    visit(part, {
      Alias(_, alias) {
        const target = alias.resolve(document);
        const [start = 0, end = 0] = target?.range ?? [];

        length += end - start;
        return parts.push(target ?? new Document()) > MAX_ALIASES ? visit.BREAK : undefined;
      },
    });
    if (parts.length > MAX_ALIASES || length > MAX_SPEC_LENGTH) return true;
  }

  return false;
}

/** Checks a workflow file with GitHub's own parser, which is large, and so is loaded only here. */
export async function checkWorkflow(content: string): Promise<SpecError[]> {
  const excess = lineOverLimit(content, MAX_TOKENS);
  if (excess) {
    const cause = `The workflow has too many entries: it passes ${MAX_TOKENS} YAML tokens on line ${excess}`;
    throw new Problem("too-large", `${cause}. Split it up.`);
  }

  if (expandsTooFar(content)) {
    const cause = `The workflow's aliases expand to over ${MAX_ALIASES} uses or ${MAX_SPEC_LENGTH} characters`;
    throw new Problem("too-large", `${cause}. Use fewer, and none inside itself.`);
  }

  const { convertWorkflowTemplate, NoOperationTraceWriter, parseWorkflow } = await import("@actions/workflow-parser");

  try {
    const { context, value } = parseWorkflow({ name: "workflow.yml", content }, new NoOperationTraceWriter());

    // Only the conversion finds what is wrong between the parts, such as a job that needs one that is not there.
    if (value) await convertWorkflowTemplate(context, value);

    const errors = context.errors
      .getErrors()
      .map(({ range, rawMessage }) => ({ ...range?.start, message: rawMessage }));
    return errors.length > 0 || value ? errors : [{ message: "The file holds no workflow." }];
  } catch (error) {
    // The parser throws on YAML that no workflow holds, such as a list for a key.
    return [{ message: `GitHub's parser cannot read this YAML: ${messageOf(error)}` }];
  }
}
