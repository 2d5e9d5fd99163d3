import { devNull } from "node:os";
import { basename } from "node:path";
import type { Adapter } from "../adapters/adapter.ts";
import { currentPull } from "../adapters/target.ts";
import { checkoutRoot } from "../checkout.ts";
import type { Input } from "../connection.ts";
import { messageOf } from "../errors.ts";
import { git } from "../git.ts";
import { readUploads, tooLarge, withoutUploads } from "./uploads.ts";

const ARGS =
  'Default: the working tree, with untracked files. Or a..b, a...b, a commit to set the working tree against, a pull request (12, owner/name#12, URL), or "pr" for this branch\'s.';

/** A short SHA can be all digits, but has at least seven. */
const PULL_REQUEST = /^(\d{1,6}|([\w-]+\/[\w.-]+)?#\d+)$|^https?:\/\/|^[\w-]+(\.[\w-]+)+\/.+\/pull\/\d/i;

/** Whatever the person's git settings are, the server gets a plain patch and no other program runs. */
const PLAIN_PATCH = [
  "--no-color",
  "--no-ext-diff",
  "--no-textconv",
  "--no-relative",
  "--find-renames",
  "--submodule=short",
  "--src-prefix=a/",
  "--dst-prefix=b/",
  "--unified=5",
];

/** Uploads the diff of a working tree or a range. A pull request is left for the server to read. */
export const localDiff: Adapter = {
  tools: ["open_code_diff", "open_code_diff_story"],
  describe: (tool) => withoutUploads(tool, { args: { type: "string", description: ARGS } }),

  async call({ input: { workspace: _workspace, ...input }, directory, connection }, next) {
    const { args = "", ...rest } = input;
    const isForServer = ["continuation", "pr", "diff", "uploads"].some((key) => input[key] !== undefined);
    if (isForServer) return next(input);

    const given = String(args).trim();
    const repo = typeof rest.repo === "string" ? rest.repo : undefined;
    if (given === "pr") return next({ ...rest, ...(await currentPull(connection, directory, repo)) });
    if (PULL_REQUEST.test(given)) return next({ ...rest, pr: given });

    const { title, ...change } = await readChange(await checkoutRoot(directory), given);
    return next({ ...rest, title: rest.title ?? title, ...change });
  },
};

async function readChange(root: string, given: string): Promise<Input> {
  if (/^-|\s/.test(given)) throw new Error(`Cannot review ${JSON.stringify(given)}. ${ARGS}`);

  const title = `${basename(root)}: ${given || "working tree"}`.slice(0, 300);
  const diff = await readDiff(root, given || (await headOf(root)));
  const untracked = given.includes("..") ? "" : await git(root, "ls-files", "--others", "--exclude-standard", "-z");

  return {
    title,
    diff,
    uploads: await readUploads(root, untracked.split("\0").filter(Boolean), Buffer.byteLength(diff)),
  };
}

/** Before the first commit, everything is new. */
async function headOf(root: string): Promise<string> {
  const head = git(root, "rev-parse", "--verify", "--quiet", "HEAD");

  return (await head.catch(() => git(root, "hash-object", "-t", "tree", devNull))).trim();
}

async function readDiff(root: string, revisions: string): Promise<string> {
  try {
    return await git(root, "diff", ...PLAIN_PATCH, revisions, "--");
  } catch (cause) {
    if (messageOf(cause).includes("maxBuffer")) throw tooLarge();
    if (messageOf(cause).includes("bad revision")) {
      const advice = "Check the name, or fetch it. A branch that is only on the remote is written like origin/main.";
      throw new Error(`git does not know "${revisions}". ${advice}`, { cause });
    }
    throw cause;
  }
}
