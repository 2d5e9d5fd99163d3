import { posix } from "node:path";
import { ancestry } from "../git/history.ts";
import { entryType, headline, type ObjectType, type Person } from "../git/objects.ts";
import { nodeId } from "../json/ids.ts";
import { webUrl } from "../json/repos.ts";
import { suitesOn } from "../model/checks.ts";
import { accountByEmail, isSigned } from "../model/commits.ts";
import type { Repo } from "../state/records.ts";
import { userNode } from "./actors.ts";
import { combinedStatusNode, rollupNode, suiteNode } from "./checks.ts";
import { connection, type Node, type Paging, paged, permit, type View } from "./fields.ts";
import { pullConnection } from "./repository.ts";

const largestText = 512 * 1024;
const sniffedBytes = 8000;

const gitObject = (__typename: string, oid: string): Node => ({
  __typename,
  id: nodeId("GitObject", oid),
  oid,
  abbreviatedOid: oid.slice(0, 7),
});

export function commitNode(view: View, repo: Repo, sha: string): Node {
  const { world } = view;
  const git = world.git(repo.id);
  const commit = git.objects.commit(sha);
  const person = (who: Person): object => ({
    ...who,
    user: () => userNode(view, accountByEmail(world, who.email)?.login),
  });
  const signature = {
    __typename: "GpgSignature",
    isValid: true,
    wasSignedByGitHub: true,
    state: "VALID",
    signer: () => userNode(view, "web-flow"),
  };

  return {
    ...gitObject("Commit", sha),
    id: nodeId("Commit", `${repo.id}:${sha}`),
    url: `${webUrl(world, repo)}/commit/${sha}`,
    message: commit.message,
    messageHeadline: headline(commit),
    author: person(commit.author),
    committer: person(commit.committer),
    authoredDate: commit.author.date,
    committedDate: commit.committer.date,
    pushedDate: null,
    signature: () => (isSigned(world, sha) ? signature : null),
    tree: () => objectNode(view, repo, "tree", commit.tree, ""),
    parents: paged(
      () => commit.parents,
      (parent) => commitNode(view, repo, parent),
    ),
    history: paged(
      () => ancestry(git, sha).reverse(),
      (earlier) => commitNode(view, repo, earlier.sha),
    ),
    associatedPullRequests: (paging: Paging) =>
      pullConnection(view, repo, paging, (pull) => [pull.headSha, pull.merge?.sha].includes(sha)),
    status: () => combinedStatusNode(view, repo, sha),
    statusCheckRollup: () => rollupNode(view, repo, sha),
    checkSuites: (args: Paging & { filterBy?: { appId?: number } }) => {
      permit(view, repo, "checks:read");
      const suites = suitesOn(world, repo.id, sha).filter(({ appId }) => appId === (args.filterBy?.appId ?? appId));
      return connection(suites, args, (suite) => suiteNode(view, suite));
    },
  };
}

export function objectNode(view: View, repo: Repo, type: ObjectType, sha: string, path: string): Node {
  const { objects } = view.world.git(repo.id);
  if (type === "commit") return commitNode(view, repo, sha);

  if (type === "tree") {
    const entries = (): object[] =>
      objects.tree(sha).map((entry) => ({
        name: entry.name,
        path: posix.join(path, entry.name),
        mode: Number.parseInt(entry.mode, 8),
        type: entryType(entry),
        oid: entry.sha,
        size: () => (entryType(entry) === "blob" ? objects.read(entry.sha).content.length : 0),
        object: () =>
          entryType(entry) === "commit"
            ? null
            : objectNode(view, repo, entryType(entry), entry.sha, posix.join(path, entry.name)),
      }));
    return { ...gitObject("Tree", sha), entries };
  }

  const { content } = objects.read(sha);
  const isBinary = content.subarray(0, sniffedBytes).includes(0);
  return {
    ...gitObject("Blob", sha),
    byteSize: content.length,
    isBinary,
    isTruncated: content.length > largestText,
    text: () => (isBinary ? null : content.toString("utf8", 0, largestText)),
  };
}
