import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf } from "../../local/errors.ts";
import { isLoopback, knownServer } from "../../local/settings.ts";
import { namingWorkflow, WORKFLOW_FILE, type WorkflowOptions, workflowText } from "../../runner/workflow.ts";
import { type CommonOptions, chosenAgent } from "../options.ts";
import { table } from "../output.ts";

export const POLICY = ".github/pullwire.yml";
export const WORKFLOW = `.github/workflows/${WORKFLOW_FILE}`;

/** Texts by their path in the checkout. */
type Files = Record<string, string>;

export function serverForWorkflow(given: CommonOptions & { url?: string }): string {
  const url = given.url ?? knownServer(chosenAgent(given));
  if (!url) throw new Error("No Pullwire server is set. Add --url, or run `pullwire login <url>`.");

  if (isLoopback(new URL(url))) console.error(`GitHub's machines cannot reach ${url}. Name your deployment by --url.`);
  return url;
}

/** The workflow, and the policy with the workflow named in it. */
export function withWorkflow(root: string, policy: string, options: WorkflowOptions & { force?: boolean }): Files {
  const text = workflowText(options);
  if (!options.force && !["", text].includes(readIfThere(root, WORKFLOW))) {
    throw new Error(`${WORKFLOW} exists, and differs. Pass --force to replace it.`);
  }

  try {
    return { [WORKFLOW]: text, [POLICY]: namingWorkflow(policy) };
  } catch (cause) {
    throw new Error(`${POLICY}: ${messageOf(cause)}. Correct it and try again. Nothing was written.`, { cause });
  }
}

export function readIfThere(root: string, file: string): string {
  return existsSync(join(root, file)) ? readFileSync(join(root, file), "utf8") : "";
}

export function writeFiles(root: string, files: Files): void {
  for (const [file, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), text);
  }
}

export function describeSecrets(secrets: { name: string; value: string }[]): string {
  const rows = secrets.map(({ name, value }) => [`  ${name}`, value]);

  return `Commit both to the default branch, and set these secrets (\`gh secret set <name>\`):\n${table(rows)}`;
}
