import { Command, InvalidArgumentError } from "commander";
import { checkoutRoot } from "../../local/checkout.ts";
import type { WorkflowOptions } from "../../runner/workflow.ts";
import { type CommonOptions, jsonOption, origin } from "../options.ts";
import { show } from "../output.ts";
import { withAgentOptions } from "./run.ts";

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

    const [{ secretsOf }, files] = await Promise.all([
      import("../../runner/workflow.ts"),
      import("./workflow-files.ts"),
    ]);
    const { POLICY, WORKFLOW } = files;
    const options = { ...given, url: files.serverForWorkflow(given) };
    const root = await checkoutRoot(process.cwd());
    files.writeFiles(root, files.withWorkflow(root, files.readIfThere(root, POLICY), options));

    show(
      { files: [WORKFLOW, POLICY], secrets: secretsOf(options) },
      given,
      ({ secrets }) => `Wrote ${WORKFLOW}, and named it in ${POLICY}.\n${files.describeSecrets(secrets)}`,
    );
  });

function logins(login: string, earlier: string[] = []): string[] {
  if (!/^[\w-]+$/.test(login)) throw new InvalidArgumentError("Give a GitHub login, like octocat.");
  return [...earlier, login];
}
