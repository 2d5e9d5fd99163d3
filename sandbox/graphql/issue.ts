import { pageUrl } from "../json/issues.ts";
import { associationOf } from "../model/access.ts";
import { labelsOn } from "../model/labels.ts";
import type { Comment, Issue, Label } from "../state/records.ts";
import { actorNode, identity } from "./actors.ts";
import { type Node, paged, type View } from "./fields.ts";
import { repositoryNode } from "./repository.ts";

export const stateOf = (issue: Issue): string =>
  issue.kind === "pull" && issue.merge ? "MERGED" : issue.closedAt ? "CLOSED" : "OPEN";

export const labelNode = ({ id, name, color, description }: Label): Node => ({
  ...identity("Label", id),
  name,
  color,
  description,
});

/** The fields of the `Comment` interface. */
export function writingFields(view: View, issue: Issue, writing: Omit<Comment, "issueId">): object {
  const { body, createdAt, updatedAt, editedAt } = writing;
  return {
    body,
    bodyText: body,
    createdAt,
    publishedAt: createdAt,
    updatedAt,
    lastEditedAt: editedAt,
    isMinimized: false,
    author: () => actorNode(view, writing.author),
    authorAssociation: () => associationOf(view.world, writing.author, view.world.repoOf(issue)),
    viewerDidAuthor: view.caller.login === writing.author,
  };
}

export function commentNode(view: View, issue: Issue, comment: Comment): Node {
  const url = `${pageUrl(view.world, issue)}#issuecomment-${comment.id}`;
  return { ...identity("IssueComment", comment.id), ...writingFields(view, issue, comment), url };
}

/** An issue, and all that a pull request shares with one. */
export function issueNode(view: View, issue: Issue): Node {
  const { world } = view;
  const milestone = world.db.milestones.get(issue.milestoneId);
  return {
    ...identity(issue.kind === "pull" ? "PullRequest" : "Issue", issue.id),
    ...writingFields(view, issue, issue),
    number: issue.number,
    title: issue.title,
    url: pageUrl(world, issue),
    state: stateOf(issue),
    stateReason: issue.stateReason?.toUpperCase(),
    closed: issue.closedAt !== undefined,
    closedAt: issue.closedAt,
    locked: false,
    milestone: milestone && { number: milestone.number, title: milestone.title },
    repository: () => repositoryNode(view, world.repoOf(issue)),
    labels: paged(() => labelsOn(world, issue), labelNode),
    assignees: paged(
      () => issue.assignees,
      (login) => actorNode(view, login),
    ),
    comments: paged(
      () => world.db.comments.of(issue.id),
      (comment) => commentNode(view, issue, comment),
    ),
  };
}
