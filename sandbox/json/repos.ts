import { atLeast } from "../model/access.ts";
import type { Repo, Role } from "../state/records.ts";
import { fullName, type World } from "../state/world.ts";
import { urls, userJson } from "./accounts.ts";
import { nodeId } from "./ids.ts";

const links = `archive={archive_format}{/ref} assignees{/user} blobs=git/blobs{/sha} branches{/branch}
  collaborators{/collaborator} comments{/number} commits{/sha} compare/{base}...{head} contents/{+path} contributors
  deployments downloads events forks git_commits=git/commits{/sha} git_refs=git/refs{/sha} git_tags=git/tags{/sha} hooks
  issue_comment=issues/comments{/number} issue_events=issues/events{/number} issues{/number} keys{/key_id} labels{/name}
  languages merges milestones{/number} notifications{?since,all,participating} pulls{/number} releases{/id} stargazers
  statuses/{sha} subscribers subscription tags teams trees=git/trees{/sha}`.split(/\s+/);

const unusedFeatures = {
  homepage: null,
  language: null,
  license: null,
  mirror_url: null,
  topics: [],
  disabled: false,
  size: 0,
  has_issues: true,
  has_projects: false,
  has_wiki: false,
  has_pages: false,
  has_downloads: false,
  has_discussions: false,
  is_template: false,
  allow_auto_merge: false,
  allow_update_branch: false,
  forks: 0,
  forks_count: 0,
  watchers: 0,
  watchers_count: 0,
  stargazers_count: 0,
  open_issues: 0,
  open_issues_count: 0,
};

export const apiUrl = (world: World, repo: Repo): string => `${world.url}/repos/${fullName(repo)}`;
export const webUrl = (world: World, repo: Repo): string => `${world.url}/${fullName(repo)}`;

export function repoNameJson(repo: Repo): object {
  const { id, name } = repo;
  return { id, node_id: nodeId("Repository", id), name, full_name: fullName(repo), private: repo.private };
}

export function permissionsJson(role: Role): object {
  const [admin, maintain, push, triage, pull] = (["admin", "maintain", "write", "triage", "read"] as const).map(
    (needed) => atLeast(role, needed),
  );
  return { admin, maintain, push, triage, pull };
}

export function repoJson(world: World, repo: Repo): object {
  const web = webUrl(world, repo);
  return {
    ...repoNameJson(repo),
    owner: userJson(world, repo.owner),
    description: repo.description,
    fork: repo.parentId !== undefined,
    archived: repo.archived,
    visibility: repo.private ? "private" : "public",
    default_branch: repo.defaultBranch,
    allow_merge_commit: repo.methods.merge,
    allow_squash_merge: repo.methods.squash,
    allow_rebase_merge: repo.methods.rebase,
    delete_branch_on_merge: repo.deleteBranchOnMerge,
    created_at: repo.createdAt,
    updated_at: repo.updatedAt,
    pushed_at: repo.updatedAt,
    url: apiUrl(world, repo),
    html_url: web,
    svn_url: web,
    clone_url: `${web}.git`,
    git_url: `${web}.git`,
    ssh_url: `${web}.git`,
    ...urls(apiUrl(world, repo), links),
    ...unusedFeatures,
  };
}

export function fullRepoJson(world: World, repo: Repo, role: Role): object {
  return { ...repoJson(world, repo), permissions: permissionsJson(role), network_count: 0, subscribers_count: 0 };
}
