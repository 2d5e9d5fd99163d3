import { z } from "zod";
import type { GitHub } from "../client.ts";
import { readBody, withWriteId } from "../entries.ts";
import { graphql, maybe } from "../graphql.ts";

const CUT = /\n\[\d+ more characters on GitHub\]$/;

/** A body at its full length, without our hidden id. */
export function wholeBody(text: string | null | undefined): string {
  const { writeId } = readBody(text);

  return (writeId ? text?.replace(withWriteId("", writeId), "") : text) ?? "";
}

/** A snapshot keeps only the start of a long text. This reads the rest, and makes no request where nothing is cut. */
export async function readCutBodies(
  github: GitHub,
  texts: { id: string; body: string }[],
): Promise<Map<string, string>> {
  const ids = texts.filter(({ body }) => CUT.test(body)).map(({ id }) => id);
  if (ids.length === 0) return new Map();

  const query = "query Bodies($ids: [ID!]!) { nodes(ids: $ids) { ... on Comment { id body } } }";
  const reply = z.object({ nodes: z.array(maybe(z.object({ id: z.string(), body: z.string() }))) });
  const { nodes } = await graphql(github, query, { ids: ids.slice(0, 100) }, reply);

  return new Map(nodes.flatMap((node) => (node ? [[node.id, wholeBody(node.body)]] : [])));
}
