import { type Spender, spenderKey } from "./budget.ts";
import { hourMs } from "./model/tokens.ts";
import type { Request } from "./rest/request.ts";
import type { Trip } from "./traffic.ts";

export type Excess = { message: string; waitMs: number };
type Limit = { most: number; periodMs: number; message: string };
type Charge = { limit: Limit; amount: number; until: number };

export const tooFast = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again.";
const tooMuchContent =
  "You have exceeded a secondary rate limit and have been temporarily blocked from content creation. Please retry your request again later.";

const minuteMs = 60_000;
const mostAtOnce = 100;
const writePoints = 5;
const restPoints = { most: 900, periodMs: minuteMs, message: tooFast };
const graphqlPoints = { most: 2000, periodMs: minuteMs, message: tooFast };
const contentLimits = [
  { most: 80, periodMs: minuteMs, message: tooMuchContent },
  { most: 500, periodMs: hourMs, message: tooMuchContent },
];

const contentPaths = /^\/repos\/[^/]+\/[^/]+\/(issues|pulls)(\/\d+\/(comments(\/\d+\/replies)?|reviews))?$/;
const contentMutations = /\b(addComment|addPullRequestReview\w*|createIssue|createPullRequest)\s*\(/;

/** What a request counts toward each limit. */
export async function demandOf({ req }: Request): Promise<[Limit, number][]> {
  const isGraphql = req.path === "/graphql";
  const query = isGraphql ? String((await req.json<{ query?: string }>().catch(() => null))?.query) : "";
  const isWrite = isGraphql ? /(^|})\s*mutation\b/m.test(query) : !["GET", "HEAD"].includes(req.method);
  const isContent = isGraphql ? contentMutations.test(query) : req.method === "POST" && contentPaths.test(req.path);

  return [
    [isGraphql ? graphqlPoints : restPoints, isWrite ? writePoints : 1],
    ...(isContent ? contentLimits : []).map((limit): [Limit, number] => [limit, 1]),
  ];
}

/** GitHub's limits on bursts, for each installation and each person. Every period ends now, not on the minute. */
export class SecondaryLimits {
  readonly #spenders = new Map<string, { trips: Trip[]; charges: Charge[] }>();

  /** Counts a request, or says which limit it would exceed. */
  admit(spender: Spender, trip: Trip, demand: [Limit, number][], now: number): Excess | undefined {
    const before = this.#spenders.get(spenderKey(spender));
    const trips = before?.trips.filter(({ end }) => end === Infinity) ?? [];
    const charges = before?.charges.filter(({ until }) => until > now) ?? [];
    if (trips.length >= mostAtOnce) return { message: tooFast, waitMs: minuteMs };

    for (const [limit, amount] of demand) {
      let room = limit.most - amount;
      const inTheWay = charges.findLast((charge) => {
        if (charge.limit === limit) room -= charge.amount;
        return room < 0;
      });
      if (inTheWay) return { message: limit.message, waitMs: inTheWay.until - now };
    }

    const added = demand.map(([limit, amount]) => ({ limit, amount, until: now + limit.periodMs }));
    this.#spenders.set(spenderKey(spender), { trips: [...trips, trip], charges: [...charges, ...added] });
    return undefined;
  }
}
