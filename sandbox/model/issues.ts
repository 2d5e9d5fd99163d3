import { commentJson, issueJson } from "../json/issues.ts";
import { pullJson } from "../json/pulls.ts";
import type { Comment, Happening, Issue, IssueFields, Repo } from "../state/records.ts";
import type { World } from "../state/world.ts";
import { emit } from "../webhooks/emit.ts";

type Text = { title?: string; body?: string | null };

export function findIssue(world: World, repo: Repo, number: number): Issue | undefined {
  return world.db.issues.of(repo.id)[number - 1];
}

export function newTicket(world: World, author: string, repo: Repo, text: Text): Omit<IssueFields, "kind"> {
  const number = world.db.issues.of(repo.id).length + 1;
  const { title = "", body } = text;
  return { ...world.dated(), repoId: repo.id, number, author, title, body: body ?? "", labelIds: [], assignees: [] };
}

/** Saves a change that moves `updatedAt`. */
export function touch<T extends Issue>(world: World, issue: T, changes: Partial<NoInfer<T>> = {}): void {
  world.db.issues.update(issue, { ...changes, updatedAt: world.stamp() });
}

export function record(world: World, actor: string, issue: Issue, what: Happening): void {
  world.db.timeline.add({ issueId: issue.id, actor, createdAt: world.stamp(), what });
}

export function emitOn(
  world: World,
  title: string,
  sender: string,
  issue: Issue,
  details: () => object | Promise<object>,
): void {
  emit(world, title, { sender, repo: world.repoOf(issue), number: issue.number }, details);
}

/** Sends `pull_request.<action>` or `issues.<action>`. */
export function announce(world: World, sender: string, issue: Issue, action: string, extra: object = {}): void {
  if (issue.kind === "issue") {
    emitOn(world, `issues.${action}`, sender, issue, () => ({ issue: issueJson(world, issue), ...extra }));
    return;
  }

  emitOn(world, `pull_request.${action}`, sender, issue, async () => ({
    number: issue.number,
    pull_request: await pullJson(world, issue, undefined),
    ...extra,
  }));
}

export function editText(world: World, sender: string, issue: Issue, text: Text): void {
  const title = text.title ?? issue.title;
  const body = text.body === undefined ? issue.body : (text.body ?? "");
  const changes = {
    title: title === issue.title ? undefined : { from: issue.title },
    body: body === issue.body ? undefined : { from: issue.body },
  };
  if (!changes.title && !changes.body) return;

  touch(world, issue, { title, body, editedAt: changes.body ? world.stamp() : issue.editedAt });
  announce(world, sender, issue, "edited", { changes });
}

export function setClosed(world: World, sender: string, issue: Issue, isClosed: boolean, reason?: string): void {
  if (isClosed === (issue.closedAt !== undefined)) return;

  const stateReason = issue.kind === "pull" ? undefined : isClosed ? (reason ?? "completed") : "reopened";
  touch(world, issue, { closedAt: isClosed ? world.stamp() : undefined, stateReason });
  record(world, sender, issue, { type: isClosed ? "ClosedEvent" : "ReopenedEvent" });
  announce(world, sender, issue, isClosed ? "closed" : "reopened");
}

function announceComment(world: World, sender: string, comment: Comment, action: string, changes?: object): void {
  const issue = world.db.issues.need(comment.issueId);
  touch(world, issue);
  emitOn(world, `issue_comment.${action}`, sender, issue, () => ({
    issue: issueJson(world, issue),
    comment: commentJson(world, comment),
    changes,
  }));
}

export function addComment(world: World, author: string, issue: Issue, body: string): Comment {
  const comment = world.db.comments.add({ ...world.dated(), issueId: issue.id, author, body });
  announceComment(world, author, comment, "created");
  return comment;
}

export function rewritten(world: World, body: string): { body: string; updatedAt: string; editedAt: string } {
  return { body, updatedAt: world.stamp(), editedAt: world.stamp() };
}

export function editComment(world: World, sender: string, comment: Comment, body: string): void {
  const changes = { body: { from: comment.body } };
  world.db.comments.update(comment, rewritten(world, body));
  announceComment(world, sender, comment, "edited", changes);
}

export function deleteComment(world: World, sender: string, comment: Comment): void {
  world.db.comments.remove(comment);
  announceComment(world, sender, comment, "deleted");
}
