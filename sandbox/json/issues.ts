import { associationOf } from "../model/access.ts";
import { labelsOn } from "../model/labels.ts";
import type { Comment, Issue, Label, Milestone, Reaction } from "../state/records.ts";
import type { World } from "../state/world.ts";
import { urls, userJson } from "./accounts.ts";
import { nodeId } from "./ids.ts";
import { apiUrl, webUrl } from "./repos.ts";

export const reactionKinds = ["+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes"] as const;

export const issueUrl = (world: World, issue: Issue): string =>
  `${apiUrl(world, world.repoOf(issue))}/issues/${issue.number}`;

export const pageUrl = (world: World, issue: Issue): string =>
  `${webUrl(world, world.repoOf(issue))}/${issue.kind === "pull" ? "pull" : "issues"}/${issue.number}`;

export function labelJson(world: World, label: Label): object {
  const { id, name, color, description } = label;
  const url = `${apiUrl(world, world.repoOf(label))}/labels/${encodeURIComponent(name)}`;
  return {
    id,
    node_id: nodeId("Label", id),
    url,
    name,
    color,
    description,
    default: false,
    archived_at: null,
    archived_by: null,
  };
}

export function milestoneJson(world: World, milestone: Milestone): object {
  const { id, number, title, createdAt } = milestone;
  const repo = world.repoOf(milestone);
  const url = `${apiUrl(world, repo)}/milestones/${number}`;
  const issues = world.db.issues.of(repo.id).filter((issue) => issue.milestoneId === id);
  const closed = issues.filter((issue) => issue.closedAt).length;
  return {
    id,
    node_id: nodeId("Milestone", id),
    number,
    title,
    description: null,
    state: "open",
    url,
    html_url: `${webUrl(world, repo)}/milestone/${number}`,
    labels_url: `${url}/labels`,
    creator: userJson(world, milestone.author),
    open_issues: issues.length - closed,
    closed_issues: closed,
    created_at: createdAt,
    updated_at: createdAt,
    due_on: null,
    closed_at: null,
  };
}

export function reactionJson(world: World, { id, author, content, createdAt }: Reaction): object {
  return { id, node_id: nodeId("Reaction", id), user: userJson(world, author), content, created_at: createdAt };
}

export function reactionCounts(world: World, subjectId: number, subjectUrl: string): object {
  const reactions = world.db.reactions.of(subjectId);
  const counts = reactionKinds.map((kind) => [kind, reactions.filter(({ content }) => content === kind).length]);
  return { url: `${subjectUrl}/reactions`, total_count: reactions.length, ...Object.fromEntries(counts) };
}

/** What every piece of writing on an issue has. */
export function writingJson(world: World, issue: Issue, writing: Omit<Comment, "issueId">): object {
  return {
    id: writing.id,
    body: writing.body,
    user: userJson(world, writing.author),
    author_association: associationOf(world, writing.author, world.repoOf(issue)),
    created_at: writing.createdAt,
    updated_at: writing.updatedAt,
  };
}

/** What issues and pull requests share. */
export function ticketJson(world: World, issue: Issue): object {
  const assignees = issue.assignees.map((login) => userJson(world, login));
  const milestone = world.db.milestones.get(issue.milestoneId);
  return {
    ...writingJson(world, issue, issue),
    node_id: nodeId(issue.kind === "pull" ? "PullRequest" : "Issue", issue.id),
    number: issue.number,
    title: issue.title,
    body: issue.body || null,
    state: issue.closedAt ? "closed" : "open",
    closed_at: issue.closedAt ?? null,
    locked: false,
    active_lock_reason: null,
    labels: labelsOn(world, issue).map((label) => labelJson(world, label)),
    assignee: assignees[0] ?? null,
    assignees,
    milestone: milestone ? milestoneJson(world, milestone) : null,
    html_url: pageUrl(world, issue),
    comments_url: `${issueUrl(world, issue)}/comments`,
  };
}

export function issueJson(world: World, issue: Issue): object {
  const url = issueUrl(world, issue);
  const page = pageUrl(world, issue);
  const repository = apiUrl(world, world.repoOf(issue));
  const pull = issue.kind === "pull" && {
    draft: issue.draft,
    pull_request: {
      url: `${repository}/pulls/${issue.number}`,
      html_url: page,
      diff_url: `${page}.diff`,
      patch_url: `${page}.patch`,
      merged_at: issue.merge ? issue.closedAt : null,
    },
  };

  return {
    ...ticketJson(world, issue),
    ...pull,
    ...urls(url, ["labels{/name}", "events", "timeline"]),
    url,
    repository_url: repository,
    state_reason: issue.stateReason ?? null,
    comments: world.db.comments.of(issue.id).length,
    reactions: reactionCounts(world, issue.id, url),
  };
}

export function commentJson(world: World, comment: Comment): object {
  const issue = world.db.issues.need(comment.issueId);
  const url = `${apiUrl(world, world.repoOf(issue))}/issues/comments/${comment.id}`;
  return {
    ...writingJson(world, issue, comment),
    node_id: nodeId("IssueComment", comment.id),
    url,
    html_url: `${pageUrl(world, issue)}#issuecomment-${comment.id}`,
    issue_url: issueUrl(world, issue),
    performed_via_github_app: null,
    reactions: reactionCounts(world, comment.id, url),
  };
}
