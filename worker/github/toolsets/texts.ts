import { z } from "zod";
import { isCut, wholeLength } from "../../core/cut-text.ts";
import type { GitHub } from "../client.ts";
import { readBody, withWriteId } from "../entries.ts";
import { graphql, maybe } from "../graphql.ts";

/** Far more than one page of a tool's result shows. */
const MOST_READ = 500_000;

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
  const ids: string[] = [];
  let length = 0;

  for (const { id, body } of texts.filter((text) => isCut(text.body))) {
    if (length < MOST_READ) ids.push(id);
    length += wholeLength(body);
  }
  if (ids.length === 0) return new Map();

  const query = "query Bodies($ids: [ID!]!) { nodes(ids: $ids) { ... on Comment { id body } } }";
  const reply = z.object({ nodes: z.array(maybe(z.object({ id: z.string(), body: z.string() }))) });
  const { nodes } = await graphql(github, query, { ids: ids.slice(0, 100) }, reply);

  return new Map(nodes.flatMap((node) => (node ? [[node.id, wholeBody(node.body)]] : [])));
}
