import { type Agent, agentName } from "../../core/agent.ts";
import type { Role } from "../../core/evaluation.ts";
import { pageOf } from "../../core/paging.ts";
import { pullName } from "../../core/reference.ts";
import type { Row } from "../../core/row.ts";
import { sameName } from "../../core/text.ts";
import { iso, SECOND } from "../../core/time.ts";
import type { Reviewer } from "./records.ts";
import { overlaps, REVIEW_LABEL } from "./requests.ts";

const PAGE_SIZE = 100;

interface Waiting extends Pick<Row, "url" | "headSha" | "draft"> {
  pr: string;
  author: string;
  waitingOn: string[];
  requestedAt: string;
  claims: { agent: string; role: Role; expiresAt: string; waiting?: true }[];
  untrusted: { title: string; labels: string[] };
}

export interface Queue {
  pulls: Waiting[];
  omitted?: { pulls: number; nextOffset: number };
}

export function waitsFor({ labels, review }: Row, reviewer: Reviewer): boolean {
  const isMeant = (asked: string): boolean => {
    const [login = "", name] = asked.split("/");
    return overlaps({ login, name }, reviewer);
  };

  return review.waitingOn.some(isMeant) && labels.some((label) => sameName(label, REVIEW_LABEL));
}

export function isOwnWork({ review }: Row, agent: Agent): boolean {
  return review.selfReviewers?.includes(agentName(agent)) ?? false;
}

/** In whole seconds, which is all that GitHub tells of the requests made there. */
function waitingSince({ review, createdAt }: Row): number {
  return Math.floor((review.requestedAt ?? createdAt) / SECOND) * SECOND;
}

function shown(row: Row): Waiting {
  const { url, headSha, draft, review, title, labels } = row;

  return {
    pr: pullName(row),
    url,
    author: row.author.login,
    headSha,
    draft,
    waitingOn: review.waitingOn,
    requestedAt: iso(waitingSince(row)),
    claims: review.claims.map(({ at: _, ...claim }) => ({ ...claim, expiresAt: iso(claim.expiresAt) })),
    untrusted: { title, labels },
  };
}

/** One page of the rows, the longest wait first. */
export function queueOf(rows: Row[], offset: number): Queue {
  const sorted = rows.toSorted(
    (left, right) =>
      waitingSince(left) - waitingSince(right) || left.createdAt - right.createdAt || left.number - right.number,
  );
  const { items, total, nextOffset } = pageOf(sorted, offset, { maxItems: PAGE_SIZE });

  return { pulls: items.map(shown), omitted: nextOffset ? { pulls: total - nextOffset, nextOffset } : undefined };
}
