import { Command } from "commander";
import { checkoutRoot } from "../local/checkout.ts";
import { loadProjectSettings } from "../local/project.ts";
import { setTrusted } from "../local/settings.ts";
import { jsonOption } from "./options.ts";
import { show } from "./output.ts";

export const trustCommand: Command = new Command("trust")
  .description("let this checkout's .pullwire.json set monitor defaults and reviewers")
  .option("--revoke", "stop trusting it")
  .addOption(jsonOption())
  .action(async (options: { revoke?: boolean; json?: boolean }): Promise<void> => {
    const root = await checkoutRoot(process.cwd());
    const settings = options.revoke ? {} : loadProjectSettings(root);
    setTrusted(root, !options.revoke);

    show({ root, trusted: !options.revoke, settings }, options, ({ trusted }) =>
      trusted ? `Trusting ${root}. Its settings: ${JSON.stringify(settings)}` : `No longer trusting ${root}.`,
    );
  });
