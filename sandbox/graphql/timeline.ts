import { Unimplemented } from "../errors.ts";
import type { Happening, Pull, TimelineItem } from "../state/records.ts";
import { actorNode, identity } from "./actors.ts";
import { commitNode } from "./commit.ts";
import { connection, type Node, type Paging, type View } from "./fields.ts";
import { labelNode } from "./issue.ts";
import { refNode } from "./repository.ts";
import { reviewerNode, reviewNode } from "./reviews.ts";

export type TimelineFilter = Paging & { itemTypes?: string[] | null; since?: string | null };

const recordedTypes = `LABELED UNLABELED REVIEW_REQUESTED REVIEW_REQUEST_REMOVED REVIEW_DISMISSED HEAD_REF_FORCE_PUSHED
  BASE_REF_FORCE_PUSHED BASE_REF_CHANGED ADDED_TO_MERGE_QUEUE REMOVED_FROM_MERGE_QUEUE READY_FOR_REVIEW CONVERT_TO_DRAFT
  CLOSED REOPENED MERGED`
  .split(/\s+/)
  .map((name) => `${name}_EVENT`);

const itemType = ({ what }: TimelineItem): string => what.type.replaceAll(/\B(?=[A-Z])/g, "_").toUpperCase();

function details(view: View, pull: Pull, what: Happening): object {
  const commit = (sha: string): Node => commitNode(view, view.world.repoOf(pull), sha);
  switch (what.type) {
    case "LabeledEvent":
    case "UnlabeledEvent":
      return { label: labelNode(what.label) };
    case "ReviewRequestedEvent":
    case "ReviewRequestRemovedEvent":
      return { requestedReviewer: () => reviewerNode(view, pull, what.request) };
    case "ReviewDismissedEvent": {
      const review = reviewNode(view, pull, view.world.db.reviews.need(what.reviewId));
      return { review, previousReviewState: what.previousState, dismissalMessage: what.message };
    }
    case "HeadRefForcePushedEvent":
      return { beforeCommit: commit(what.before), afterCommit: commit(what.after) };
    case "BaseRefForcePushedEvent": {
      const ref = refNode(view, view.world.repoOf(pull), what.ref);
      return { ref, beforeCommit: commit(what.before), afterCommit: commit(what.after) };
    }
    case "BaseRefChangedEvent":
      return { previousRefName: what.from, currentRefName: what.to };
    case "RemovedFromMergeQueueEvent":
      return { reason: what.reason };
    default:
      return {};
  }
}

export function timelineConnection(view: View, pull: Pull, filter: TimelineFilter): object {
  const { itemTypes, since } = filter;
  const missing = itemTypes ? itemTypes.find((type) => !recordedTypes.includes(type)) : "every type";
  if (missing) throw new Unimplemented(`timeline items of ${missing}`);

  const all = view.world.db.timeline.of(pull.id);
  const items = all.filter(
    (item) => itemTypes?.includes(itemType(item)) && (!since || Date.parse(item.createdAt) >= Date.parse(since)),
  );
  const toNode = ({ id, actor, createdAt, what }: TimelineItem): Node => ({
    ...identity("TimelineItem", id),
    ...details(view, pull, what),
    __typename: what.type,
    actor: () => actorNode(view, actor),
    createdAt,
  });
  return { ...connection(items, filter, toNode), totalCount: all.length, filteredCount: items.length };
}
