import { z } from "zod";
import { Problem } from "../core/problem.ts";
import type { GitHub } from "./client.ts";

const errorSchema = z.object({
  type: z.string().optional(),
  message: z.string(),
  path: z.array(z.union([z.string(), z.number()])).default([]),
  extensions: z.object({ code: z.string().optional() }).optional(),
});

const replySchema = z.object({ data: z.unknown().optional(), errors: z.array(errorSchema).default([]) });

/**
 * Paths that lead out of the repository, to what its token is often refused: a private App, a team, or anything of an
 * organisation with an IP allow list or single sign-on.
 */
const FOREIGN = /\.(app|requestedReviewer|headRepository|associatedPullRequests\.nodes\.\d+)(\.|$)/;

function isAbsence({ type, path }: z.infer<typeof errorSchema>): boolean {
  return type === "NOT_FOUND" || (type === "FORBIDDEN" && FOREIGN.test(path.join(".")));
}

/**
 * Runs a query, and gives its data only if it is whole. What does not exist, or may not be seen, comes back as `null`
 * for the schema to judge. Any other error fails the query, whatever data came with it.
 */
export async function graphql<T>(
  github: GitHub,
  query: string,
  variables: Record<string, unknown>,
  schema: z.ZodType<T>,
  request: { fetch?: typeof fetch } = {},
): Promise<T> {
  const { baseUrl } = github.request.endpoint.DEFAULTS;
  const response = await github.request(`POST ${baseUrl.replace(/\/v3$/, "")}/graphql`, { query, variables, request });

  const reply = replySchema.safeParse(response.data).data;
  const failure = reply?.errors.find((error) => !isAbsence(error));
  if (failure?.type === "INSUFFICIENT_SCOPES") {
    const advice = "A classic token needs the scopes repo and read:org, and so does the deployment's GITHUB_TOKEN.";
    throw new Problem("forbidden", `${advice} GitHub said: ${failure.message}`);
  }
  if (failure?.extensions?.code === "undefinedField")
    throw new Problem("unconfigured", `This GitHub lacks a field (${failure.message}). Upgrade the Enterprise Server.`);
  if (failure?.type === "FORBIDDEN") throw new Problem("forbidden", `GitHub does not allow this: ${failure.message}`);
  if (failure?.type === "UNPROCESSABLE") throw new Problem("refused", `GitHub refused: ${failure.message}`);
  if (failure) throw new Problem("outage", `GitHub could not answer in full (${failure.message}). Try again.`);

  const parsed = schema.safeParse(reply?.data);
  if (parsed.success) return parsed.data;

  const place = z.core.toDotPath(parsed.error.issues[0]?.path ?? []);
  throw new Problem("outage", `GitHub's answer was incomplete (at ${place || "its root"}). Try again in a moment.`);
}

export const time = z.string().transform((text) => Date.parse(text));

/** GitHub's `null` becomes our absent value. */
export function maybe<T>(schema: z.ZodType<T>): z.ZodType<T | undefined> {
  return schema.nullish().transform((value) => value ?? undefined);
}

export interface Page<T> {
  nodes: T[];
  /** How long the whole list was when this page was read. */
  total: number;
  /** The cursor of the next page, if there is one. */
  next?: string;
}

export const PAGE_INFO = "totalCount pageInfo { hasNextPage endCursor }";

export function page<T>(node: z.ZodType<T>): z.ZodType<Page<T>> {
  const pageInfo = z.discriminatedUnion("hasNextPage", [
    z.object({ hasNextPage: z.literal(true), endCursor: z.string() }),
    z.object({ hasNextPage: z.literal(false) }),
  ]);

  return z
    .object({ nodes: z.array(node), totalCount: z.number(), pageInfo })
    .transform(({ nodes, totalCount, pageInfo }) => ({
      nodes,
      total: totalCount,
      next: pageInfo.hasNextPage ? pageInfo.endCursor : undefined,
    }));
}

/** Reads a list from its start to its end, or to `maxPages`. `read` gives nothing where the list's owner is gone. */
export async function followPages<T>(
  read: (after?: string) => Promise<Page<T> | undefined>,
  maxPages = Infinity,
  isEnough?: (found: T[]) => boolean,
): Promise<Page<T>[]> {
  const pages: Page<T>[] = [];

  for (let found = await read(); found; found = await read(found.next)) {
    pages.push(found);
    if (!found.next || pages.length >= maxPages || isEnough?.(pages.flatMap(({ nodes }) => nodes))) break;
  }

  return pages;
}

export function nodes<T>(node: z.ZodType<T>): z.ZodType<T[]> {
  return z.object({ nodes: z.array(node) }).transform((connection) => connection.nodes);
}

/** A list on some node: asked for once inside a larger query, and on its own for the pages after the first. */
export interface List<T> {
  name: string;
  key: string;
  maxPages: number;
  /** Stops the reading before `maxPages`. */
  isEnough?(found: T[]): boolean;
  /** The selection, with its first page only. */
  first: string;
  schema: z.ZodType<Page<T>>;
  /** The selection of the page `$after` a cursor, on the node `$id`. */
  later: string;
  laterSchema: z.ZodType<Page<T>>;
}

interface ListDefinition<T> {
  name: string;
  on: string;
  field: string;
  size?: number;
  maxPages?: number;
  fields: string;
  node: z.ZodType<T>;
}

export function defineList<T>({
  name,
  on,
  field,
  size = 100,
  maxPages = 20,
  fields,
  node,
}: ListDefinition<T>): List<T> {
  const schema = page(node);
  const selection = `{ ${PAGE_INFO} nodes { ${fields} } }`;

  return {
    name,
    key: `${on}.${field}`,
    maxPages,
    first: `${field}(first: ${size}) ${selection}`,
    schema,
    later: `node(id: $id) { ... on ${on} { list: ${field}(first: 100, after: $after) ${selection} } }`,
    laterSchema: z.object({ node: z.object({ list: schema }) }).transform((reply) => reply.node.list),
  };
}

export async function mutate(github: GitHub, mutation: string, idField: string, id: string): Promise<void> {
  const query = `mutation Change($id: ID!) { done: ${mutation}(input: { ${idField}: $id }) { __typename } }`;

  await graphql(github, query, { id }, z.object({ done: z.object({}) }));
}
