import { checkoutRoot } from "../../local/checkout.ts";
import { messageOf } from "../../local/errors.ts";
import { type Files, readIfThere, writeFiles } from "../../local/files.ts";
import { isLoopback, knownServer } from "../../local/settings.ts";
import { namingWorkflow, secretsOf, WORKFLOW_FILE, type WorkflowOptions, workflowText } from "../../runner/workflow.ts";
import { type CommonOptions, chosenAgent } from "../options.ts";
import { show, table } from "../output.ts";

export const POLICY = ".github/pullwire.yml";
const WORKFLOW = `.github/workflows/${WORKFLOW_FILE}`;

export type WorkflowChoices = Partial<WorkflowOptions> & CommonOptions & { force?: boolean };

/** `pullwire workflow`, in the working directory's checkout. */
export async function addWorkflow(given: WorkflowChoices): Promise<void> {
  const options = { ...given, url: serverForWorkflow(given) };
  const root = await checkoutRoot(process.cwd());
  writeFiles(root, withWorkflow(root, readIfThere(root, POLICY) ?? "", options));

  const result = { files: [WORKFLOW, POLICY], secrets: secretsOf(options) };
  show(result, given, ({ secrets }) => `Wrote ${WORKFLOW}, and named it in ${POLICY}.\n${describeSecrets(secrets)}`);
}

export function serverForWorkflow(given: CommonOptions & { url?: string }): string {
  const url = given.url ?? knownServer(chosenAgent(given));
  if (!url) throw new Error("No Pullwire server is set. Add --url, or run `pullwire login <url>`.");

  if (isLoopback(new URL(url))) console.error(`GitHub's machines cannot reach ${url}. Name your deployment by --url.`);
  return url;
}

/** The workflow, and the policy with the workflow named in it. */
export function withWorkflow(root: string, policy: string, options: WorkflowOptions & { force?: boolean }): Files {
  const text = workflowText(options);
  if (!options.force && !["", text].includes(readIfThere(root, WORKFLOW) ?? "")) {
    throw new Error(`${WORKFLOW} exists, and differs. Pass --force to replace it.`);
  }

  try {
    return { [WORKFLOW]: text, [POLICY]: namingWorkflow(policy) };
  } catch (cause) {
    throw new Error(`${POLICY}: ${messageOf(cause)}. Correct it and try again. Nothing was written.`, { cause });
  }
}

export function describeSecrets(secrets: { name: string; value: string }[]): string {
  const rows = secrets.map(({ name, value }) => [`  ${name}`, value]);

  return `Commit both to the default branch, and set these secrets (\`gh secret set <name>\`):\n${table(rows)}`;
}
