import { hash } from "node:crypto";
import { type Zippable, zipSync } from "fflate";
import { marketplace, pluginFiles } from "../../client/plugins/files.ts";
import { type Files, isExecutable } from "./bundle.ts";
import { ARCHIVE_TIME } from "./client.ts";

const ARCHIVE = "claude/pullwire.zip";
const MADE_ON_UNIX = 3;

/** Claude Code puts a plugin's bin/ on its shell's PATH, where the skills and the first sign-in need the command. */
const COMMAND = '#!/bin/sh\nexec node "$(dirname "$0")/../dist/cli/main.js" "$@"\n';

/** Claude Code's plugin with the client inside, and the marketplace that lists it. The Worker completes its address. */
export function claudeMarketplace(client: Files): Files {
  // biome-ignore lint/suspicious/noTemplateCurlyInString: Claude Code fills it in.
  const plugin = pluginFiles("claude", { node: "node", folder: "${CLAUDE_PLUGIN_ROOT}/dist/cli", extension: ".js" });
  const archive = zip({ ...client, ...plugin, "bin/pullwire": COMMAND });
  const source = { source: "archive", url: `/${ARCHIVE}`, sha256: hash("sha256", archive) };

  return { [ARCHIVE]: archive, "claude/marketplace.json": JSON.stringify(marketplace(source), null, 2) };
}

function zip(files: Files): Uint8Array {
  const entries: Zippable = {};
  for (const [path, content] of Object.entries(files)) {
    const mode = isExecutable(content) ? 0o100755 : 0o100644;
    entries[path] = [Buffer.from(content), { os: MADE_ON_UNIX, attrs: mode * 2 ** 16 }];
  }

  // The build runs often, and higher levels are slower.
  return zipSync(entries, { level: 1, mtime: ARCHIVE_TIME });
}
