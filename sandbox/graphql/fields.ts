import { GraphQLError } from "graphql";
import { appMay, type Caller, type Need } from "../model/access.ts";
import type { Repo } from "../state/records.ts";
import type { World } from "../state/world.ts";

export type View = { world: World; caller: Caller };

/** A field is a value, or a function of its arguments. One that is absent is not implemented. */
export type Node = Record<string, unknown> & { __typename: string };
export type Paging = { first?: number | null; last?: number | null; after?: string | null; before?: string | null };

export const typedError = (type: string, message: string): GraphQLError =>
  new GraphQLError(message, { extensions: { type } });

export function resolved<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw typedError("NOT_FOUND", `Could not resolve to ${what}.`);
  return value;
}

export const forbidden = (): GraphQLError => typedError("FORBIDDEN", "Resource not accessible by integration");

/** An organisation's IP allow list guards even what is public. Here it lets in only its members and its Apps. */
export function behindAllowList({ world, caller }: View, owner: string): GraphQLError | undefined {
  const { hasIpAllowList, members } = world.account(owner);
  if (!hasIpAllowList || members[caller.login] || caller.installation?.account === owner) return undefined;

  return typedError("FORBIDDEN", `The \`${owner}\` organization has an IP allow list enabled.`);
}

export function permit({ world, caller }: View, repo: Repo, need: Need): void {
  if (!appMay(world, caller, repo, need)) throw forbidden();
}

export const among = <T>(wanted: T[] | null | undefined, value: T): boolean => wanted?.includes(value) ?? true;

const cursorAt = (index: number): string => Buffer.from(`cursor:${index}`).toString("base64");

function indexOf(cursor: string): number {
  const index = /^cursor:(\d+)$/.exec(Buffer.from(cursor, "base64").toString())?.[1];
  if (!index) throw typedError("INVALID_CURSOR_ARGUMENTS", `\`${cursor}\` does not appear to be a valid cursor.`);
  return Number(index);
}

export function connection<T>(items: T[], paging: Paging, toNode: (item: T) => unknown): Record<string, unknown> {
  let start = paging.after ? indexOf(paging.after) + 1 : 0;
  let end = Math.min(paging.before ? indexOf(paging.before) : items.length, items.length);
  end = Math.min(end, start + (paging.first ?? Infinity));
  start = Math.max(start, end - (paging.last ?? Infinity));

  const shown = items.slice(start, end);
  return {
    totalCount: items.length,
    nodes: () => shown.map(toNode),
    edges: () => shown.map((item, index) => ({ cursor: cursorAt(start + index), node: toNode(item) })),
    pageInfo: {
      hasNextPage: end < items.length,
      hasPreviousPage: start > 0,
      startCursor: shown.length > 0 ? cursorAt(start) : null,
      endCursor: shown.length > 0 ? cursorAt(end - 1) : null,
    },
  };
}

/** A connection field that takes only the paging arguments. */
export const paged =
  <T>(items: () => T[], toNode: (item: T) => unknown) =>
  (paging: Paging): object =>
    connection(items(), paging, toNode);
