import { totals } from "../git/diff.ts";
import { associationOf } from "../model/access.ts";
import { mergeState } from "../model/mergeability.ts";
import { pullCommits, pullFiles } from "../model/pulls.ts";
import { copilot, teamOf } from "../model/review-requests.ts";
import { currentLine, currentStartLine } from "../model/threads.ts";
import type { Pull, Repo, Review, ReviewComment } from "../state/records.ts";
import type { World } from "../state/world.ts";
import { teamJson, userJson } from "./accounts.ts";
import { nodeId } from "./ids.ts";
import { issueUrl, pageUrl, reactionCounts, ticketJson, writingJson } from "./issues.ts";
import { apiUrl, repoJson } from "./repos.ts";
import { stackSummaryJson } from "./stacks.ts";

export const pullUrl = (world: World, pull: Pull): string =>
  `${apiUrl(world, world.repoOf(pull))}/pulls/${pull.number}`;

const hrefs = (links: Record<string, string>): object =>
  Object.fromEntries(Object.entries(links).map(([name, href]) => [name, { href }]));

function sideJson(world: World, repo: Repo | undefined, ref: string, sha: string): object {
  if (!repo) return { label: ref, ref, sha, user: null, repo: null };
  return { label: `${repo.owner}:${ref}`, ref, sha, user: userJson(world, repo.owner), repo: repoJson(world, repo) };
}

export function requestedJson(world: World, pull: Pull): { users: object[]; teams: object[] } {
  const named = (kind: string): string[] =>
    pull.requests.filter((request) => request.kind === kind && request.name !== copilot).map(({ name }) => name);
  return {
    users: named("user").map((login) => userJson(world, login)),
    teams: named("team").map((slug) => teamJson(world, teamOf(world, pull, slug))),
  };
}

export function simplePullJson(world: World, pull: Pull): object {
  const repo = world.repoOf(pull);
  const url = pullUrl(world, pull);
  const page = pageUrl(world, pull);
  const requested = requestedJson(world, pull);
  const links = {
    issue: issueUrl(world, pull),
    comments: `${issueUrl(world, pull)}/comments`,
    commits: `${url}/commits`,
    review_comments: `${url}/comments`,
    review_comment: `${apiUrl(world, repo)}/pulls/comments{/number}`,
    statuses: `${apiUrl(world, repo)}/statuses/${pull.headSha}`,
  };

  return {
    ...ticketJson(world, pull),
    draft: pull.draft,
    head: sideJson(world, world.db.repos.get(pull.headRepoId), pull.headRef, pull.headSha),
    base: sideJson(world, repo, pull.baseRef, pull.baseSha),
    requested_reviewers: requested.users,
    requested_teams: requested.teams,
    merged_at: pull.merge ? pull.closedAt : null,
    merge_commit_sha: pull.merge?.sha ?? null,
    auto_merge: null,
    stack: stackSummaryJson(world, pull),
    url,
    diff_url: `${page}.diff`,
    patch_url: `${page}.patch`,
    ...Object.fromEntries(Object.entries(links).map(([name, href]) => [`${name}_url`, href])),
    _links: hrefs({ self: url, html: page, ...links }),
  };
}

export async function pullJson(world: World, pull: Pull, mergeable: boolean | undefined): Promise<object> {
  const known = {
    ...simplePullJson(world, pull),
    merged: pull.merge !== undefined,
    merged_by: pull.merge ? userJson(world, pull.merge.by) : null,
    mergeable: mergeable ?? null,
    rebaseable: mergeable ?? null,
    mergeable_state: pull.draft && mergeable ? "draft" : mergeState(world, pull, mergeable).toLowerCase(),
    maintainer_can_modify: false,
    comments: world.db.comments.of(pull.id).length,
    review_comments: world.db.reviewComments.of(pull.id).length,
    commits: pullCommits(world, pull).length,
  };

  const files = await pullFiles(world, pull);
  return { ...known, ...totals(files), changed_files: files.length };
}

export function reviewJson(world: World, pull: Pull, review: Review): object {
  const html = `${pageUrl(world, pull)}#pullrequestreview-${review.id}`;
  return {
    id: review.id,
    node_id: nodeId("PullRequestReview", review.id),
    user: world.account(review.author).deleted ? null : userJson(world, review.author),
    author_association: associationOf(world, review.author, world.repoOf(pull)),
    body: review.body,
    state: review.state,
    commit_id: review.sha,
    submitted_at: review.submittedAt,
    html_url: html,
    pull_request_url: pullUrl(world, pull),
    _links: hrefs({ html, pull_request: pullUrl(world, pull) }),
  };
}

export function reviewCommentJson(world: World, pull: Pull, comment: ReviewComment): object {
  const { place } = comment;
  const url = `${apiUrl(world, world.repoOf(pull))}/pulls/comments/${comment.id}`;
  const html = `${pageUrl(world, pull)}#discussion_r${comment.id}`;
  const line = currentLine(world, pull, comment);
  const position = place.hunk.split("\n").length - 1;

  return {
    ...writingJson(world, pull, comment),
    node_id: nodeId("PullRequestReviewComment", comment.id),
    pull_request_review_id: comment.reviewId,
    in_reply_to_id: comment.replyTo,
    path: place.path,
    diff_hunk: place.hunk,
    subject_type: place.line ? "line" : "file",
    commit_id: line ? pull.headSha : comment.sha,
    original_commit_id: comment.sha,
    ...(line && { line }),
    original_line: place.line,
    side: place.side,
    position,
    original_position: position,
    start_line: currentStartLine(world, pull, comment),
    original_start_line: place.startLine,
    start_side: place.startLine && place.side,
    url,
    html_url: html,
    pull_request_url: pullUrl(world, pull),
    reactions: reactionCounts(world, comment.id, url),
    _links: hrefs({ self: url, html, pull_request: pullUrl(world, pull) }),
  };
}
