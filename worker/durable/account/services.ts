import { AccessCache } from "../../auth/state/access.ts";
import { Agents } from "../../auth/state/agents.ts";
import { TokenRights } from "../../auth/state/token-rights.ts";
import type { ObjectContext } from "../base-object.ts";
import { openState } from "../schema.ts";
import { Inbox } from "./inbox.ts";
import { type AccountContext, schema } from "./schema.ts";
import { Sockets } from "./sockets.ts";
import { Subscriptions } from "./subscriptions.ts";

/** What the features of an account's object are built on. */
export interface Services extends AccountContext {
  agents: Agents;
  rights: TokenRights;
  access: AccessCache;
  inbox: Inbox;
  sockets: Sockets;
  subscriptions: Subscriptions;
}

export function createServices(objectContext: ObjectContext): Services {
  const context = { ...objectContext, state: openState(schema, objectContext) };
  const agents = new Agents(context);
  const rights = new TokenRights(context, agents);
  const access = new AccessCache({ ...context, agents, rights });
  const inbox = new Inbox({ ...context, agents, access });
  const subscriptions = new Subscriptions({ ...context, agents, access, inbox });

  return { ...context, agents, rights, access, inbox, sockets: new Sockets(context, agents, inbox), subscriptions };
}
