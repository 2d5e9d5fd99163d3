import { z } from "zod";
import { found, Refusal } from "../errors.ts";
import { type Entry, treeMode } from "../git/objects.ts";
import { editTree, entryAt } from "../git/trees.ts";
import { gitCommitJson } from "../json/commits.ts";
import { apiUrl, webUrl } from "../json/repos.ts";
import { apiCommit } from "../model/commits.ts";
import { pushRef } from "../model/pushes.ts";
import type { Repo } from "../state/records.ts";
import type { World } from "../state/world.ts";
import { personInput, wrappedBase64 } from "./git-data.ts";
import { commitOf, input, inRepo, param, repoRoutes, wants } from "./request.ts";

export const contents = repoRoutes();

const types: Record<string, string> = { [treeMode]: "dir", "120000": "symlink", "160000": "submodule" };
const largestInlineFile = 1024 * 1024;
const listedEntries = 1000;

const bytesOf = (world: World, repo: Repo, { mode, sha }: Entry): Buffer =>
  mode === treeMode || mode === "160000" ? Buffer.alloc(0) : world.git(repo.id).objects.read(sha).content;

function entryJson(world: World, repo: Repo, commit: string, path: string, entry: Entry): object {
  const type = types[entry.mode] ?? "file";
  const encoded = path.split("/").map(encodeURIComponent).join("/");
  const self = `${apiUrl(world, repo)}/contents/${encoded}?ref=${commit}`;
  const git = `${apiUrl(world, repo)}/git/${type === "dir" ? "trees" : "blobs"}/${entry.sha}`;
  const html = `${webUrl(world, repo)}/blob/${commit}/${encoded}`;
  return {
    type,
    name: entry.name,
    path,
    sha: entry.sha,
    size: bytesOf(world, repo, entry).length,
    url: self,
    git_url: git,
    html_url: html,
    download_url: type === "dir" ? null : `${webUrl(world, repo)}/raw/${commit}/${encoded}`,
    _links: { self, git, html },
  };
}

contents.on("GET", ["/contents", "/contents/:path{.*}"], (c) => {
  const scope = inRepo(c, "contents:read");
  const { world, repo } = scope;
  const path = (c.req.param("path") ?? "").replace(/\/$/, "");
  const commit = commitOf(scope, c.req.query("ref") || "HEAD", 404);
  const entry = found(entryAt(world.git(repo.id), commit, path));

  if (entry.mode === treeMode) {
    const children = world.git(repo.id).objects.tree(entry.sha).slice(0, listedEntries);
    return c.json(
      children.map((child) => entryJson(world, repo, commit, path ? `${path}/${child.name}` : child.name, child)),
    );
  }

  const bytes = bytesOf(world, repo, entry);
  if (wants(c, "raw"))
    return c.body(new Uint8Array(bytes), 200, { "content-type": "application/vnd.github.raw; charset=utf-8" });

  const inline =
    bytes.length > largestInlineFile
      ? { encoding: "none", content: "" }
      : { encoding: "base64", content: wrappedBase64(bytes) };
  return c.json({ ...entryJson(world, repo, commit, path, entry), ...inline });
});

const deletion = z.object({
  message: z.string(),
  sha: z.string().nullish(),
  branch: z.string().optional(),
  author: personInput,
  committer: personInput,
});
const base64 = z.string().refine((text) => !/[^\w+/=\s]/.test(text), "content is not valid Base64");

contents.on(["PUT", "DELETE"], "/contents/:path{.+}", async (c) => {
  const { world, caller, repo } = inRepo(c, "contents:write");
  const given = await input(
    c,
    deletion.extend({ content: c.req.method === "PUT" ? base64 : z.undefined().optional() }),
  );
  const { branch = repo.defaultBranch, content } = given;
  const git = world.git(repo.id);
  const path = param(c, "path");

  const tip = git.tip(branch);
  const isFirstCommit = branch === repo.defaultBranch && content !== undefined;
  if (!tip && !isFirstCommit) throw new Refusal(404, `Branch ${branch} not found`);

  const old = tip ? entryAt(git, tip, path) : undefined;
  if (content === undefined) found(old);
  if (old && (!given.sha || old.mode === treeMode))
    throw new Refusal(422, 'Invalid request.\n\n"sha" wasn\'t supplied.');
  if (old && given.sha !== old.sha) throw new Refusal(409, `${path} does not match ${given.sha}`);

  const blob = content === undefined ? undefined : git.objects.write("blob", Buffer.from(content, "base64"));
  const edit = { path, entry: blob ? { mode: old?.mode ?? "100644", sha: blob } : undefined };
  const tree = editTree(git, tip && git.objects.commit(tip).tree, [edit]);
  const sha = apiCommit(world, repo, caller.login, { ...given, tree, parents: tip ? [tip] : [] });
  pushRef(world, caller, repo, `refs/heads/${branch}`, sha, 409);

  const entry = entryAt(git, sha, path);
  const file = entry ? entryJson(world, repo, sha, path, entry) : null;
  return c.json({ content: file, commit: gitCommitJson(world, repo, sha) }, old ? 200 : 201);
});
