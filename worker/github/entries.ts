import { z } from "zod";
import { BODY_LENGTH, cutText } from "../core/cut-text.ts";
import type { Actor, Entry, Review } from "../core/snapshot.ts";
import { maybe, time } from "./graphql.ts";

const WRITE_ID = /<!-- pullwire:([\w-]{16,64}) -->\s*$/;
const GHOST: Actor = { login: "ghost", id: 0, bot: false };

/** Ends a body with the id by which we find it again when GitHub's answer is lost. */
export function withWriteId(body: string, writeId: string): string {
  return `${body}\n\n<!-- pullwire:${writeId} -->`;
}

export function readBody(text: string | null | undefined, length = BODY_LENGTH): Pick<Entry, "body" | "writeId"> {
  const whole = text ?? "";
  const marker = WRITE_ID.exec(whole);
  const body = marker ? whole.slice(0, marker.index).trimEnd() : whole;

  return { body: cutText(body, length), writeId: marker?.[1] };
}

/** A body at its full length, without our hidden id. */
export function wholeBody(text: string | null | undefined): string {
  return readBody(text, Infinity).body;
}

/** A `body` in an answer that came through `fetchCuttingBodies`. */
export const keptBody = z.object({ body: z.string(), writeId: z.string().optional() });

export const ACTOR = "__typename login ... on User { databaseId } ... on Bot { databaseId }";

/** GraphQL leaves out the `[bot]` that REST and people use. */
export function botLogin(login: string): string {
  return `${login.replace(/\[bot\]$/, "")}[bot]`;
}

export const actorSchema: z.ZodType<Actor> = z
  .object({ __typename: z.string().optional(), login: z.string(), databaseId: maybe(z.number()) })
  .nullable()
  .transform((actor) => {
    if (!actor) return GHOST;

    const bot = actor.__typename === "Bot";
    return { login: bot ? botLogin(actor.login) : actor.login, id: actor.databaseId ?? 0, bot };
  });

export const ENTRY = `id fullDatabaseId body url createdAt lastEditedAt author { ${ACTOR} }`;

export const entryShape = {
  id: z.string(),
  fullDatabaseId: z.coerce.string(),
  body: keptBody,
  url: z.string(),
  createdAt: time,
  lastEditedAt: maybe(time),
  author: actorSchema,
};

export function entryOf(node: z.infer<z.ZodObject<typeof entryShape>>): Entry {
  const { id, author, url, createdAt } = node;

  return {
    id,
    restId: node.fullDatabaseId,
    author,
    url,
    createdAt,
    editedAt: node.lastEditedAt,
    ...node.body,
  };
}

const reviewStates: Record<string, Review["state"]> = {
  APPROVED: "approved",
  CHANGES_REQUESTED: "changes-requested",
  DISMISSED: "dismissed",
};

export function reviewState(state: string): Review["state"] {
  return reviewStates[state.toUpperCase()] ?? "commented";
}

interface RestUser {
  login: string;
  id: number | bigint;
  type?: string;
}

export function restActor(user: RestUser | null | undefined): Actor {
  return user ? { login: user.login, id: Number(user.id), bot: user.type === "Bot" } : GHOST;
}

interface RestEntry {
  id: number | bigint;
  node_id: string;
  user: RestUser | null;
  body?: string | null;
  html_url: string;
  created_at?: string;
  submitted_at?: string;
}

/** A comment or review, as GitHub answers the write that made it. */
export function restEntry(entry: RestEntry): Entry {
  const createdAt = entry.created_at ?? entry.submitted_at;

  return {
    id: entry.node_id,
    restId: String(entry.id),
    author: restActor(entry.user),
    url: entry.html_url,
    createdAt: createdAt ? Date.parse(createdAt) : Date.now(),
    ...readBody(entry.body),
  };
}
