import { avatarUrl } from "../json/accounts.ts";
import { type NodeType, nodeId } from "../json/ids.ts";
import type { Team } from "../state/records.ts";
import type { Node, View } from "./fields.ts";

export const identity = (type: NodeType, id: number): Node => ({
  __typename: type,
  id: nodeId(type, id),
  databaseId: id,
  fullDatabaseId: String(id),
});

/** A bot's login loses its `[bot]` here, and a deleted user is null. */
export function actorNode({ world }: View, login: string | undefined): Node | null {
  const account = login === undefined ? undefined : world.account(login);
  if (!account || account.deleted) return null;

  return {
    ...identity(account.type, account.id),
    login: account.login.replace("[bot]", ""),
    name: null,
    url: `${world.url}/${encodeURIComponent(account.login)}`,
    avatarUrl: avatarUrl(world, account),
  };
}

/** For fields whose type is User, where a bot keeps its REST spelling. */
export function userNode(view: View, login: string | undefined): Node | null {
  const actor = actorNode(view, login);
  return actor && { ...actor, __typename: "User", login };
}

export function teamNode(view: View, { id, org, slug }: Team): Node {
  return {
    ...identity("Team", id),
    slug,
    name: slug,
    combinedSlug: `${org}/${slug}`,
    organization: () => actorNode(view, org),
  };
}
