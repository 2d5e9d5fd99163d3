import { mkdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { removeOld } from "../local/files.ts";
import { type Settings, stateDirectory, statePath } from "../local/settings.ts";
import { Subscriptions } from "../mcp/subscriptions.ts";

/** Longer than a hook waits. */
const KEEP_DAYS = 30;

/** Said only where it is so, since a model that is told this stops waiting by itself. */
export const WILL_WAKE = "[Pullwire] Its events will wake you here. Do not wait for them: end your turn.";

/** Where a conversation keeps what it follows, under the id that its host gives it. It exists once there is something. */
export function conversationFolder(settings: Settings, id: string): string {
  return join(stateDirectory(), "conversations", basename(statePath(settings, id)));
}

export function subscriptionsIn(folder: string): Subscriptions {
  return new Subscriptions(join(folder, "subscriptions.json"));
}

/** Makes the folder, and removes those of conversations that nobody came back to. */
export function keepConversation(folder: string): void {
  if (mkdirSync(folder, { recursive: true, mode: 0o700 })) removeOld("folders", dirname(folder), KEEP_DAYS);
}
