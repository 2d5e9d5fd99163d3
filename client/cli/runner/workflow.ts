import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Command, InvalidArgumentError } from "commander";
import { checkoutRoot } from "../../local/checkout.ts";
import { messageOf } from "../../local/errors.ts";
import { isLoopback, knownServer } from "../../local/settings.ts";
import type { WorkflowOptions } from "../../runner/workflow.ts";
import { type CommonOptions, chosenAgent, jsonOption, origin } from "../options.ts";
import { show, table } from "../output.ts";
import { withAgentOptions } from "./run.ts";

const POLICY = ".github/pullwire.yml";

type Options = Partial<WorkflowOptions> & CommonOptions & { force?: boolean };

export const workflowCommand: Command = withAgentOptions(new Command("workflow"))
  .summary("write the workflow that does jobs on GitHub Actions")
  .description("Write the workflow that Pullwire starts for a job that no runner took, and name it in the policy.")
  .option("--login <login>", "do this login's jobs under a token of its own (repeatable)", logins)
  .option("--url <url>", "the server (default: the one that this machine uses)", origin)
  .option("--force", "replace a workflow of the same name that differs")
  .addOption(jsonOption())
  .action(async (given: Options, command: Command): Promise<void> => {
    if (given.acp?.includes("${{")) command.error("error: GitHub would evaluate ${{ in --acp. Pass a secret by --env.");

    const url = given.url ?? knownServer(chosenAgent(given));
    if (!url) throw new Error("No Pullwire server is set. Add --url, or run `pullwire login <url>`.");
    if (isLoopback(new URL(url)))
      console.error(`GitHub's machines cannot reach ${url}. Name your deployment by --url.`);

    const workflow = await import("../../runner/workflow.ts");
    const options = { ...given, url };
    const root = await checkoutRoot(process.cwd());
    const read = (file: string): string => (existsSync(join(root, file)) ? readFileSync(join(root, file), "utf8") : "");

    const file = `.github/workflows/${workflow.WORKFLOW_FILE}`;
    const text = workflow.workflowText(options);
    if (!given.force && !["", text].includes(read(file))) {
      throw new Error(`${file} exists, and differs. Pass --force to replace it.`);
    }

    let policy: string;
    try {
      policy = workflow.namingWorkflow(read(POLICY));
    } catch (cause) {
      throw new Error(`${POLICY}: ${messageOf(cause)}. Correct it and try again. Nothing was written.`, { cause });
    }

    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), text);
    writeFileSync(join(root, POLICY), policy);

    const result = { files: [file, POLICY], secrets: workflow.secretsOf(options) };
    show(result, given, ({ secrets }) => {
      const rows = secrets.map(({ name, value }) => [`  ${name}`, value]);
      const next = "Commit both to the default branch, and set these secrets (`gh secret set <name>`):";
      return `Wrote ${file}, and named it in ${POLICY}.\n${next}\n${table(rows)}`;
    });
  });

function logins(login: string, earlier: string[] = []): string[] {
  if (!/^[\w-]+$/.test(login)) throw new InvalidArgumentError("Give a GitHub login, like octocat.");
  return [...earlier, login];
}
