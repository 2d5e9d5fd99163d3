import type { Context } from "hono";
import { z } from "zod";
import { type Authenticated, callOf } from "../../auth/routes/authenticate.ts";
import { strictObject } from "../../core/input.ts";
import type { Board } from "../contract.ts";
import { pageOf, type Slice } from "../rules/board.ts";
import { STATES } from "../rules/entry.ts";
import { queryOf, text } from "./query.ts";
import { visibleRepositoriesOf } from "./visible-repositories.ts";

const size = z.coerce.number().int().min(1).max(500);

const cursor = z
  .string()
  .regex(/^\d{1,16}(_\d{1,16}){4}$/, "must be the nextCursor of an earlier answer.")
  .transform((given) => given.split("_").map(Number));

const boardQuery = strictObject({
  repo: text,
  author: text,
  agent: text,
  q: text,
  state: z.enum([...STATES, "stalled"]).optional(),
  cursor: cursor.optional(),
  limit: size.default(100),
  perGroup: size.max(100).optional(),
});

export async function board(c: Context<Authenticated>): Promise<Response> {
  const call = callOf(c, "read");
  const { repo, ...query } = queryOf(c, boardQuery);

  const sight = await visibleRepositoriesOf(call, repo);
  const slices = await sight.ask<Slice>((installation, repoIds) => installation.board.slice(repoIds, query));

  const { pulls, ...page } = pageOf(slices, query);
  const rest = JSON.stringify({ ...page, repos: sight.names } satisfies Omit<Board, "pulls">);

  return c.body(`{"pulls":[${pulls.join()}],${rest.slice(1)}`, 200, { "Content-Type": "application/json" });
}
