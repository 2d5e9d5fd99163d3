import { realpath, stat } from "node:fs/promises";
import { isAbsolute, relative, resolve, sep } from "node:path";
import type { Adapter } from "../adapters/adapter.ts";
import { currentRepo } from "../adapters/target.ts";
import { checkoutRoot } from "../checkout.ts";
import { git } from "../git.ts";
import { isRecord } from "../shape.ts";
import { readUploads, withoutUploads } from "./uploads.ts";

const LINES = /:L?\d+(-L?\d+)?$/;
const LIST_FILES = ["--literal-pathspecs", "ls-files", "--cached", "--others", "--exclude-standard", "-z"];

/** Uploads files from the checkout. With `repo` or `ref`, they are left for the server to read from GitHub. */
export const localFiles: Adapter = {
  tools: ["open_code"],
  describe: (tool) => withoutUploads(tool),

  async call({ input: { workspace: _workspace, ...input }, directory, connection }, next) {
    const given = [input.path].flat();
    if (input.uploads || input.repo || !given.every((path) => typeof path === "string")) return next(input);
    if (input.ref) return next({ ...input, repo: await currentRepo(connection, directory) });

    const root = await realpath(await checkoutRoot(directory).catch(() => directory));
    const shown = new Set<string>();
    const include = async (path: string): Promise<string> => {
      const { name, files } = await locate(root, resolve(directory, path));
      for (const file of files) shown.add(file);
      return name;
    };

    const path = await Promise.all(given.map(include));
    const stories = await renamePlaces(input.stories, include);
    const comments = await renameComments(input.comments, root, directory);
    return next({ ...input, path, stories, comments, uploads: await readUploads(root, [...shown]) });
  },
};

/** A path's name in the checkout, and the files that it stands for. A folder leaves out what git ignores. */
async function locate(root: string, path: string): Promise<{ name: string; files: string[] }> {
  const real = await realpath(path).catch((cause: unknown) => {
    throw new Error(`${path} does not exist. Check the path.`, { cause });
  });

  const name = nameIn(root, real);
  if (name.split("/")[0] === ".." || isAbsolute(name)) {
    throw new Error(`${path} is outside ${root}. Pass the folder that holds it as workspace.`);
  }
  if (!(await stat(real)).isDirectory()) return { name, files: [name] };

  const listed = await git(root, ...LIST_FILES, "--", name);
  return { name, files: listed.split("\0").filter(Boolean) };
}

function nameIn(root: string, path: string): string {
  return relative(root, path).split(sep).join("/") || ".";
}

/** Anything of the wrong shape is passed on, for the server to explain. */
async function renamePlaces(stories: unknown, rename: (path: string) => Promise<string>): Promise<unknown> {
  if (!Array.isArray(stories)) return stories;

  const place = async (file: unknown): Promise<unknown> =>
    typeof file === "string" ? (await rename(file.replace(LINES, ""))) + (LINES.exec(file)?.[0] ?? "") : file;

  return Promise.all(
    stories.map(async (story: unknown) =>
      isRecord(story) && Array.isArray(story.files)
        ? { ...story, files: await Promise.all(story.files.map(place)) }
        : story,
    ),
  );
}

async function renameComments(comments: unknown, root: string, directory: string): Promise<unknown> {
  if (!Array.isArray(comments)) return comments;

  const from = await realpath(directory);
  return comments.map((comment: unknown) =>
    isRecord(comment) && typeof comment.path === "string"
      ? { ...comment, path: nameIn(root, resolve(from, comment.path)) }
      : comment,
  );
}
