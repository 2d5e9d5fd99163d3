import type { FileChange } from "../git/diff.ts";
import type { Commit, Person } from "../git/objects.ts";
import { accountByEmail, isSigned } from "../model/commits.ts";
import type { Repo } from "../state/records.ts";
import type { World } from "../state/world.ts";
import { userJson } from "./accounts.ts";
import { nodeId } from "./ids.ts";
import { apiUrl, webUrl } from "./repos.ts";

function pointer(world: World, repo: Repo, sha: string, route: string): object {
  return { sha, url: `${apiUrl(world, repo)}/${route}/${sha}`, html_url: `${webUrl(world, repo)}/commit/${sha}` };
}

function commitBody(world: World, repo: Repo, { sha, tree, author, committer, message }: Commit): object {
  const verified = isSigned(world, sha);
  return {
    author,
    committer,
    message,
    url: `${apiUrl(world, repo)}/git/commits/${sha}`,
    tree: { sha: tree, url: `${apiUrl(world, repo)}/git/trees/${tree}` },
    verification: {
      verified,
      reason: verified ? "valid" : "unsigned",
      signature: null,
      payload: null,
      verified_at: verified ? committer.date : null,
    },
  };
}

export function gitCommitJson(world: World, repo: Repo, sha: string): object {
  const commit = world.git(repo.id).objects.commit(sha);
  return {
    ...pointer(world, repo, sha, "git/commits"),
    ...commitBody(world, repo, commit),
    node_id: nodeId("Commit", `${repo.id}:${sha}`),
    parents: commit.parents.map((parent) => pointer(world, repo, parent, "git/commits")),
  };
}

export function commitJson(world: World, repo: Repo, sha: string): object {
  const commit = world.git(repo.id).objects.commit(sha);
  const user = ({ email }: Person): object | null => {
    const account = accountByEmail(world, email);
    return account ? userJson(world, account.login) : null;
  };

  return {
    ...pointer(world, repo, sha, "commits"),
    node_id: nodeId("Commit", `${repo.id}:${sha}`),
    comments_url: `${apiUrl(world, repo)}/commits/${sha}/comments`,
    commit: { ...commitBody(world, repo, commit), comment_count: 0 },
    author: user(commit.author),
    committer: user(commit.committer),
    parents: commit.parents.map((parent) => pointer(world, repo, parent, "commits")),
  };
}

export function simpleCommitJson(world: World, repo: Repo, id: string): object {
  const { tree, message, author, committer } = world.git(repo.id).objects.commit(id);
  const person = ({ name, email }: Person): object => ({ name, email });
  return {
    id,
    tree_id: tree,
    message,
    timestamp: committer.date,
    author: person(author),
    committer: person(committer),
  };
}

export function fileJson(world: World, repo: Repo, head: string, file: FileChange): object {
  const { sha, status, additions, deletions, patch } = file;
  const path = encodeURIComponent(file.path);
  return {
    sha,
    status,
    additions,
    deletions,
    patch,
    filename: file.path,
    previous_filename: file.previousPath,
    changes: additions + deletions,
    blob_url: `${webUrl(world, repo)}/blob/${head}/${path}`,
    raw_url: `${webUrl(world, repo)}/raw/${head}/${path}`,
    contents_url: `${apiUrl(world, repo)}/contents/${path}?ref=${head}`,
  };
}

export function refJson(world: World, repo: Repo, ref: string, sha: string): object {
  const api = apiUrl(world, repo);
  const object = { type: "commit", sha, url: `${api}/git/commits/${sha}` };
  return { ref, node_id: nodeId("Ref", `${repo.id}:${ref}`), url: `${api}/git/${encodeURI(ref)}`, object };
}
