import { posix } from "node:path";
import { commitsBetween } from "../git/history.ts";
import { entryType } from "../git/objects.ts";
import { branchOf } from "../git/refs.ts";
import { entryAt } from "../git/trees.ts";
import { nodeId } from "../json/ids.ts";
import { webUrl } from "../json/repos.ts";
import { canSee, roleOf } from "../model/access.ts";
import { classicChecks, protectionFor } from "../model/branch-rules.ts";
import { findIssue } from "../model/issues.ts";
import { findLabel, labelsOn } from "../model/labels.ts";
import { asPull, pullsOf } from "../model/pulls.ts";
import type { BranchProtection, Issue, Pull, Repo } from "../state/records.ts";
import { fullName } from "../state/world.ts";
import { actorNode, identity } from "./actors.ts";
import { commitNode, objectNode } from "./commit.ts";
import {
  among,
  behindAllowList,
  connection,
  type Node,
  type Paging,
  paged,
  permit,
  resolved,
  type View,
} from "./fields.ts";
import { issueNode, labelNode, stateOf } from "./issue.ts";
import { pullNode } from "./pull.ts";

type Filter = Paging & {
  states?: string[] | null;
  labels?: string[] | null;
  headRefName?: string | null;
  baseRefName?: string | null;
  orderBy?: { field: string; direction: string } | null;
};

function filtered<T extends Issue>({ world }: View, all: T[], { states, labels, orderBy }: Filter): T[] {
  const names = labels?.map((name) => name.toLowerCase());
  const chosen = all
    .filter((issue) => among(states, stateOf(issue)))
    .filter((issue) => !names || labelsOn(world, issue).some(({ name }) => names.includes(name.toLowerCase())));

  if (orderBy?.field === "UPDATED_AT") chosen.sort((a, b) => a.updatedAt.localeCompare(b.updatedAt));
  return orderBy?.direction === "DESC" ? chosen.reverse() : chosen;
}

export function pullConnection(view: View, repo: Repo, filter: Filter, keep = (_: Pull) => true): object {
  permit(view, repo, "pull_requests:read");
  const pulls = pullsOf(view.world, repo.id)
    .filter(
      (pull) =>
        (filter.headRefName ?? pull.headRef) === pull.headRef && (filter.baseRefName ?? pull.baseRef) === pull.baseRef,
    )
    .filter(keep);
  return connection(filtered(view, pulls, filter), filter, (pull) => pullNode(view, pull));
}

/** Those of a fork's branch include what it proposes upstream. */
function pullsFrom(view: View, repo: Repo, branch: string | undefined, filter: Filter): object {
  const { world } = view;
  permit(view, repo, "pull_requests:read");

  const pulls = [repo, visibleRepo(view, world.db.repos.get(repo.parentId))]
    .flatMap((base) => (base ? pullsOf(world, base.id) : []))
    .filter((pull) => pull.headRepoId === repo.id && pull.headRef === branch);
  const toNode = (pull: Pull): unknown => behindAllowList(view, world.repoOf(pull).owner) ?? pullNode(view, pull);
  return connection(filtered(view, pulls, filter), filter, toNode);
}

/** Both `BranchProtectionRule` and `RefUpdateRule`. Neither knows of rulesets. */
function protectionNode({ id, branch, input }: BranchProtection): Node {
  const reviews = input.required_pull_request_reviews;
  const checks = classicChecks(input);
  return {
    ...identity("BranchProtectionRule", id),
    pattern: branch,
    isAdminEnforced: input.enforce_admins,
    requiresApprovingReviews: Boolean(reviews),
    requiredApprovingReviewCount: reviews?.required_approving_review_count,
    requiresCodeOwnerReviews: reviews?.require_code_owner_reviews ?? false,
    dismissesStaleReviews: reviews?.dismiss_stale_reviews ?? false,
    requireLastPushApproval: reviews?.require_last_push_approval ?? false,
    requiresStatusChecks: Boolean(input.required_status_checks),
    requiresStrictStatusChecks: input.required_status_checks?.strict ?? false,
    requiredStatusCheckContexts: checks.map(({ context }) => context),
    requiredStatusChecks: checks.map(({ context, appId }) => ({ context, app: appId ? identity("App", appId) : null })),
    requiresConversationResolution: input.required_conversation_resolution,
    requiresLinearHistory: input.required_linear_history,
    requiresCommitSignatures: input.required_signatures,
    requiresSignatures: input.required_signatures,
    requiresDeployments: false,
    requiredDeploymentEnvironments: [],
    restrictsPushes: Boolean(input.restrictions),
    lockBranch: input.lock_branch,
    allowsDeletions: input.allow_deletions,
    allowsForcePushes: input.allow_force_pushes,
  };
}

export function refNode(view: View, repo: Repo, name: string): Node | null {
  const { world, caller } = view;
  const git = world.git(repo.id);
  const ref = [name, `refs/heads/${name}`, `refs/tags/${name}`].find((each) => git.refs.get(each));
  const sha = ref && git.resolve(ref);
  if (!ref || !sha) return null;

  const branch = branchOf(ref);
  const protection = branch ? protectionFor(world, repo, branch) : undefined;
  return {
    __typename: "Ref",
    id: nodeId("Ref", `${repo.id}:${ref}`),
    name: ref.split("/").slice(2).join("/"),
    prefix: `${ref.split("/", 2).join("/")}/`,
    target: () => commitNode(view, repo, sha),
    repository: () => repositoryNode(view, repo),
    associatedPullRequests: (filter: Filter) => pullsFrom(view, repo, branch, filter),
    refUpdateRule: () => protection && protectionNode(protection),
    branchProtectionRule: () => {
      permit(view, repo, "administration:read");
      const maySee = caller.installation || roleOf(world, caller.login, repo) === "admin";
      return protection && maySee ? protectionNode(protection) : null;
    },
    compare: ({ headRef }: { headRef: string }) => {
      const head = resolved(git.resolve(headRef), `a head ref named '${headRef}'`);
      const ahead = commitsBetween(git, sha, head);
      const behindBy = commitsBetween(git, head, sha).length;
      const status = ahead.length > 0 ? (behindBy ? "DIVERGED" : "AHEAD") : behindBy ? "BEHIND" : "IDENTICAL";
      return {
        aheadBy: ahead.length,
        behindBy,
        status,
        commits: paged(
          () => ahead,
          (commit) => commitNode(view, repo, commit.sha),
        ),
      };
    },
  };
}

function objectAt(view: View, repo: Repo, expression: string): Node | null {
  permit(view, repo, "contents:read");
  const git = view.world.git(repo.id);
  const [revision = "", ...rest] = expression.split(":");
  const commit = git.resolve(revision === "HEAD" ? repo.defaultBranch : revision);

  if (rest.length === 0) {
    const type = (["commit", "tree", "blob"] as const).find((each) => git.objects.is(each, commit ?? revision));
    return type ? objectNode(view, repo, type, commit ?? revision, "") : null;
  }

  const path = rest.join(":");
  const entry = commit && entryAt(git, commit, path);
  return entry && entry.mode !== "160000"
    ? objectNode(view, repo, entryType(entry), entry.sha, path && posix.join(path))
    : null;
}

export function repositoryNode(view: View, repo: Repo): Node {
  const { world, caller } = view;
  const numbered = (number: number, kind?: Issue["kind"]): Issue | undefined =>
    [findIssue(world, repo, number)].find((issue) => (kind ?? issue?.kind) === issue?.kind);

  return {
    ...identity("Repository", repo.id),
    name: repo.name,
    nameWithOwner: fullName(repo),
    url: webUrl(world, repo),
    isPrivate: repo.private,
    visibility: repo.private ? "PRIVATE" : "PUBLIC",
    isArchived: repo.archived,
    isFork: repo.parentId !== undefined,
    mergeCommitAllowed: repo.methods.merge,
    squashMergeAllowed: repo.methods.squash,
    rebaseMergeAllowed: repo.methods.rebase,
    deleteBranchOnMerge: repo.deleteBranchOnMerge,
    hasVulnerabilityAlertsEnabled: repo.alertsEnabled,
    viewerPermission: () => (caller.installation ? null : roleOf(world, caller.login, repo).toUpperCase()),
    owner: () => actorNode(view, repo.owner),
    defaultBranchRef: () => refNode(view, repo, `refs/heads/${repo.defaultBranch}`),
    ref: ({ qualifiedName }: { qualifiedName: string }) => refNode(view, repo, qualifiedName),
    object: ({ expression, oid }: { expression?: string; oid?: string }) =>
      objectAt(view, repo, expression ?? oid ?? ""),
    label: ({ name }: { name: string }) => {
      const label = findLabel(world, repo, name);
      return label && labelNode(label);
    },
    labels: paged(() => world.db.labels.of(repo.id), labelNode),
    pullRequests: (filter: Filter) => pullConnection(view, repo, filter),
    pullRequest: ({ number }: { number: number }) => {
      permit(view, repo, "pull_requests:read");
      return pullNode(view, resolved(asPull(numbered(number)), `a PullRequest with the number of ${number}`));
    },
    issues: (filter: Filter) => {
      const issues = world.db.issues.of(repo.id).filter(({ kind }) => kind === "issue");
      return connection(filtered(view, issues, filter), filter, (issue) => issueNode(view, issue));
    },
    issue: ({ number }: { number: number }) =>
      issueNode(view, resolved(numbered(number, "issue"), `an Issue with the number of ${number}`)),
  };
}

export function visibleRepo({ world, caller }: View, repo: Repo | undefined): Repo | undefined {
  return repo && canSee(world, caller, repo) ? repo : undefined;
}
