import { z } from "zod";
import { found, Refusal } from "../errors.ts";
import { contains } from "../git/history.ts";
import { type Entry, entryType, treeMode } from "../git/objects.ts";
import { isRefName } from "../git/refs.ts";
import { editTree, entryAt, walkTree } from "../git/trees.ts";
import { gitCommitJson, refJson } from "../json/commits.ts";
import { nodeId } from "../json/ids.ts";
import { apiUrl } from "../json/repos.ts";
import { apiCommit } from "../model/commits.ts";
import { pushRef } from "../model/pushes.ts";
import type { Repo } from "../state/records.ts";
import type { World } from "../state/world.ts";
import { commitOf, date, input, inRepo, list, param, type Request, repoRoutes, wants } from "./request.ts";

export const gitData = repoRoutes();
export const personInput = z.object({ name: z.string(), email: z.string(), date: date.optional() }).optional();

const listedEntries = 100_000;
const refParam = (c: Request): string => `refs/${param(c, "ref")}`;

function writableRef(c: Request, world: World, repo: Repo): { ref: string; sha: string } {
  const ref = refParam(c);
  const sha = world.git(repo.id).refs.get(ref);
  if (!sha) throw new Refusal(422, "Reference does not exist");
  if (ref.startsWith("refs/pull/")) throw new Refusal(422, "Reference is read-only");
  return { ref, sha };
}

function existing(world: World, repo: Repo, type: "commit" | "tree" | "blob", sha: string): string {
  if (!world.git(repo.id).objects.is(type, sha)) throw new Refusal(422, "Object does not exist");
  return sha;
}

/** The tree that a tree's SHA, a commit-ish or `commit-ish:path` names. */
function treeOf(world: World, repo: Repo, name: string): string | undefined {
  const git = world.git(repo.id);
  if (git.objects.is("tree", name)) return name;

  const [revision = "", path = ""] = name.split(":");
  const commit = git.resolve(revision === "HEAD" ? repo.defaultBranch : revision);
  const entry = commit ? entryAt(git, commit, path) : undefined;
  return entry?.mode === treeMode ? entry.sha : undefined;
}

function treeJson(world: World, repo: Repo, sha: string, entries: Entry[]): object {
  const api = `${apiUrl(world, repo)}/git`;
  const tree = entries.slice(0, listedEntries).map((entry) => {
    const type = entryType(entry);
    const size = type === "blob" ? world.git(repo.id).objects.read(entry.sha).content.length : undefined;
    return { path: entry.name, mode: entry.mode, type, sha: entry.sha, size, url: `${api}/${type}s/${entry.sha}` };
  });
  return { sha, url: `${api}/trees/${sha}`, tree, truncated: entries.length > listedEntries };
}

gitData.get("/git/ref/:ref{.+}", (c) => {
  const { world, repo } = inRepo(c, "contents:read");
  return c.json(refJson(world, repo, refParam(c), found(world.git(repo.id).refs.get(refParam(c)))));
});

gitData.on("GET", ["/git/refs", "/git/refs/:ref{.+}", "/git/matching-refs/:ref{.+}"], (c) => {
  const { world, repo } = inRepo(c, "contents:read");
  const prefix = `refs/${c.req.param("ref") ?? ""}`;
  const refs = world.git(repo.id).refs.under(prefix);
  if (!c.req.path.includes("/git/matching-refs/")) {
    const [ref, sha] = found(refs.find(([name]) => name === prefix) ?? refs[0]);
    if (ref === prefix) return c.json(refJson(world, repo, ref, sha));
  }
  return list(c, refs, ([ref, sha]) => refJson(world, repo, ref, sha));
});

gitData.post("/git/refs", async (c) => {
  const { world, caller, repo } = inRepo(c, "contents:write");
  const { ref, sha } = await input(c, z.object({ ref: z.string(), sha: z.string() }));
  const { refs } = world.git(repo.id);
  if (!isRefName(ref) || ref.startsWith("refs/pull/")) throw new Refusal(422, `${ref} is not a valid ref name.`);
  if (refs.get(ref)) throw new Refusal(422, "Reference already exists");
  if (refs.collides(ref)) throw new Refusal(422, "Reference update failed");

  pushRef(world, caller, repo, ref, existing(world, repo, "commit", sha), 422);
  return c.json(refJson(world, repo, ref, sha), 201);
});

gitData.patch("/git/refs/:ref{.+}", async (c) => {
  const { world, caller, repo } = inRepo(c, "contents:write");
  const { sha, force } = await input(c, z.object({ sha: z.string(), force: z.boolean().optional() }));
  const { ref, sha: before } = writableRef(c, world, repo);
  existing(world, repo, "commit", sha);
  if (!force && !contains(world.git(repo.id), sha, before)) throw new Refusal(422, "Update is not a fast forward");

  pushRef(world, caller, repo, ref, sha, 422);
  return c.json(refJson(world, repo, ref, sha));
});

gitData.delete("/git/refs/:ref{.+}", (c) => {
  const { world, caller, repo } = inRepo(c, "contents:write");
  pushRef(world, caller, repo, writableRef(c, world, repo).ref, undefined, 422);
  return c.body(null, 204);
});

gitData.post("/git/blobs", async (c) => {
  const { world, repo } = inRepo(c, "contents:write");
  const { content, encoding } = await input(
    c,
    z.object({ content: z.string(), encoding: z.enum(["utf-8", "base64"]).optional() }),
  );
  const sha = world.git(repo.id).objects.write("blob", Buffer.from(content, encoding));
  return c.json({ sha, url: `${apiUrl(world, repo)}/git/blobs/${sha}` }, 201);
});

gitData.get("/git/blobs/:sha", (c) => {
  const { world, repo } = inRepo(c, "contents:read");
  const sha = param(c, "sha");
  const { content } = world.git(repo.id).objects.read(sha);
  if (wants(c, "raw")) return c.body(new Uint8Array(content));

  const url = `${apiUrl(world, repo)}/git/blobs/${sha}`;
  return c.json({
    sha,
    url,
    node_id: nodeId("GitObject", sha),
    size: content.length,
    encoding: "base64",
    content: wrappedBase64(content),
  });
});

export const wrappedBase64 = (content: Buffer): string => content.toString("base64").replaceAll(/.{1,60}/g, "$&\n");

const treeInput = z.object({
  base_tree: z.string().optional(),
  tree: z.array(
    z.object({
      path: z.string(),
      mode: z.enum(["100644", "100755", "040000", "160000", "120000"]).default("100644"),
      sha: z
        .string()
        .regex(/^[0-9a-f]{40}$/)
        .nullish(),
      content: z.string().optional(),
    }),
  ),
});

gitData.post("/git/trees", async (c) => {
  const { world, repo } = inRepo(c, "contents:write");
  const given = await input(c, treeInput);
  const git = world.git(repo.id);
  const base = given.base_tree ? treeOf(world, repo, given.base_tree) : undefined;
  if (given.base_tree && !base) throw new Refusal(422, "base_tree is not a valid tree oid");

  const edits = given.tree.map(({ path, mode, sha, content }) => {
    if (content !== undefined) return { path, entry: { mode, sha: git.objects.write("blob", Buffer.from(content)) } };
    if (sha === undefined) throw new Refusal(422, "Must supply either tree.sha or tree.content.");
    if (sha && mode !== "160000") existing(world, repo, mode === treeMode ? "tree" : "blob", sha);
    return { path, entry: sha ? { mode, sha } : undefined };
  });
  const sha = editTree(git, base, edits);
  return c.json(treeJson(world, repo, sha, git.objects.tree(sha)), 201);
});

gitData.get("/git/trees/:name{.+}", (c) => {
  const { world, repo } = inRepo(c, "contents:read");
  const git = world.git(repo.id);
  const sha = found(treeOf(world, repo, param(c, "name")));
  return c.json(treeJson(world, repo, sha, c.req.query("recursive") ? walkTree(git, sha) : git.objects.tree(sha)));
});

gitData.post("/git/commits", async (c) => {
  const { world, caller, repo } = inRepo(c, "contents:write");
  const parents = z.array(z.string()).default([]);
  const draft = await input(
    c,
    z.object({ message: z.string(), tree: z.string(), parents, author: personInput, committer: personInput }),
  );
  existing(world, repo, "tree", draft.tree);
  for (const parent of draft.parents) existing(world, repo, "commit", parent);
  return c.json(gitCommitJson(world, repo, apiCommit(world, repo, caller.login, draft)), 201);
});

gitData.get("/git/commits/:sha", (c) => {
  const scope = inRepo(c, "contents:read");
  return c.json(gitCommitJson(scope.world, scope.repo, commitOf(scope, param(c, "sha"), 404)));
});
