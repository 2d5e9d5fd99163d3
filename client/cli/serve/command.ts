import { Command, InvalidArgumentError } from "commander";
import { scopesOption } from "../account/options.ts";
import { between, origin, repos } from "../options.ts";
import type { ServeOptions } from "./launch.ts";

export const serveCommand: Command = new Command("serve")
  .summary("run Pullwire on this machine")
  .description("Run Pullwire on this machine: against a sandbox with a demo, or against GitHub with --repo.")
  .option("--repo <owner/name>", "a repository on GitHub (repeatable); uses GITHUB_TOKEN or `gh auth token`", repos)
  .option("--agent <name>", "print a token for an agent of this name (repeatable)", agents)
  .addOption(scopesOption())
  .option("--poll <seconds>", "how often to look for changes that no webhook announced", between(1, 3600), 60)
  .option("--github-url <url>", "the address of GitHub Enterprise Server, with --repo", origin, "https://github.com")
  .option("--port <port>", "the port on 127.0.0.1; the sandbox takes the next; 0 picks both", between(0, 65534), 8787)
  .option("--state <directory>", "where data and tokens are kept (default: a folder in ./.pullwire)")
  .option("--json", "print one line of JSON when ready, and play no demo")
  .action(async (options: ServeOptions, command: Command): Promise<void> => {
    for (const [key, flag] of Object.entries({ githubUrl: "--github-url", scopes: "--scopes" })) {
      if (!options.repo && command.getOptionValueSource(key) === "cli") {
        command.error(`error: ${flag} needs a repository to serve. Add --repo owner/name.`);
      }
    }

    // An older Node fails while it loads the server, with a message that names no cause.
    const { requireServer } = await import("./machine.ts");
    requireServer("serve");

    const { serve } = await import("./serve.ts");
    await serve(options);
  });

function agents(text: string, earlier: string[] = []): string[] {
  const name = text.trim().toLowerCase();
  if (!/^[a-z\d][\w.-]{0,39}$/.test(name)) {
    throw new InvalidArgumentError("Use up to 40 letters, digits, dots, dashes or underscores, like claude.");
  }
  return [...new Set([...earlier, name])];
}
