import { createHash } from "node:crypto";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { configPath, type Settings } from "./settings.ts";

/** Where one reader of an agent's inbox keeps its place. Another token may have another inbox, so it starts afresh. */
export function statePath({ url, token }: Settings, ...reader: string[]): string {
  const name = createHash("sha256").update(JSON.stringify([url, token, ...reader]));
  return join(stateDirectory(), name.digest("hex").slice(0, 24));
}

function stateDirectory(): string {
  if (process.env.PULLWIRE_CONFIG) return join(dirname(configPath()), "pullwire-state");
  return join(process.env.XDG_STATE_HOME || join(homedir(), ".local", "state"), "pullwire");
}
