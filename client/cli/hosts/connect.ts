import { dirname, extname } from "node:path";
import { Argument, Command } from "commander";
import { Connection } from "../../local/connection.ts";
import { ownScript } from "../../local/programs.ts";
import { configPath, knownServer, serverUrl } from "../../local/settings.ts";
import type { Launch } from "../../plugins/files.ts";
import { type GrantOptions, withSignInOptions } from "../account/options.ts";
import { jsonOption, toolsetsOption } from "../options.ts";
import { show } from "../output.ts";
import { bridged, type HostName, type Step } from "./set-up.ts";

const hosts: Record<HostName, { title: string }> = { ...bridged, pi: { title: "Pi" } };

interface ConnectOptions extends Omit<GrantOptions, "agent"> {
  toolsets?: string;
}

export const connectCommand: Command = withSignInOptions(new Command("connect"))
  .description("give a coding agent its own token, and install Pullwire in it")
  .addArgument(new Argument("<host>", "the coding agent").choices(Object.keys(hosts)))
  .argument("[url]", "the server (default: the one that this machine uses)")
  .addOption(toolsetsOption())
  .addOption(jsonOption())
  .action(
    async (host: HostName, typed: string | undefined, options: ConnectOptions, command: Command): Promise<void> => {
      if (host === "pi" && options.toolsets)
        command.error("error: Pi loads a toolset when it needs it. Leave out --toolsets.");

      const { withToken, scopes, repo: repos, name, replace } = options;
      const url = typed ? serverUrl(typed) : knownServer(host);
      if (!url) throw new Error(`No Pullwire server is set. Add its address: \`pullwire connect ${host} <url>\`.`);

      const [{ signedIn, signIn }, { installers }] = await Promise.all([
        import("../../local/sign-in.ts"),
        import("./install.ts"),
      ]);

      // A new token would cut off the conversations that are using the old one.
      const kept = scopes || repos || name || replace ? undefined : await signedIn(host, url);
      const settings = kept?.settings ?? (await signIn({ url, agent: host, withToken, scopes, repos, name, replace }));

      // A mistyped toolset is refused here, and not later in the host's log.
      const connection = new Connection(settings, options.toolsets);
      const [{ agent }] = await Promise.all([connection.identity(), options.toolsets && connection.tools()]);

      const { installed, steps } = await installers[host](launchFor(options.toolsets));
      const lines = [`${hosts[host].title} is ${agent} at ${url}.`, installed, ...steps.map(describeStep)];
      show({ agent, url, installed: installed !== undefined, steps }, options, () =>
        lines.filter(Boolean).join("\n\n"),
      );
    },
  );

/** In full paths, since a host may not have this shell's PATH or variables. */
function launchFor(toolsets?: string): Launch {
  const script = ownScript();
  const moved = process.env.PULLWIRE_CONFIG || process.env.XDG_CONFIG_HOME;

  return {
    node: process.execPath,
    folder: dirname(script),
    extension: extname(script),
    toolsets,
    config: moved ? configPath() : undefined,
  };
}

function describeStep({ say, text }: Step): string {
  return `${say}\n${text.replace(/^/gm, "  ")}`;
}
