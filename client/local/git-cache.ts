import { statSync } from "node:fs";
import { resolve } from "node:path";
import { readIfThere } from "./files.ts";
import { git } from "./git.ts";

/** Where git keeps a checkout's settings and its current branch. With reftable, HEAD itself never changes. */
const WATCHED = ["config", "config.worktree", "HEAD", "reftable/tables.list"];

/** Only the checkout's own files are watched, so this is how long a change to ~/.gitconfig can go unseen. */
const KEEP_MS = 5 * 60_000;

type Read<Rest extends string[], Value> = (directory: string, ...rest: Rest) => Promise<Value>;

/** Reads again only once the branch or the settings have changed: starting git takes longer than most tool calls. */
export function whileUnchanged<Rest extends string[], Value>(read: Read<Rest, Value>): Read<Rest, Value> {
  let latest: { key: string; files: string[]; state: string; expires: number; value: Value } | undefined;

  return async (directory, ...rest) => {
    const key = JSON.stringify([directory, ...rest]);
    const kept = latest?.key === key && latest.expires > Date.now() ? latest : undefined;
    if (kept && kept.state === stateOf(directory, kept.files)) return kept.value;

    const paths = await git(directory, "rev-parse", ...WATCHED.flatMap((name) => ["--git-path", name]));
    const files = paths.split("\n", WATCHED.length).map((path) => resolve(directory, path));
    const state = stateOf(directory, files);
    const value = await read(directory, ...rest);

    // If the branch was switched meanwhile, the value may belong to either.
    if (state === stateOf(directory, files)) latest = { key, files, state, expires: Date.now() + KEEP_MS, value };
    return value;
  };
}

/** The files go by content, as two switches can share a timestamp. Another checkout can take the directory's place. */
function stateOf(directory: string, files: string[]): string {
  const { ino, ctimeMs } = statSync(directory, { throwIfNoEntry: false }) ?? {};
  const contents = files.map((file) => readIfThere(file));

  return JSON.stringify([ino, ctimeMs, contents]);
}
