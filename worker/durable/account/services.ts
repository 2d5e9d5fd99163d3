import { AccessCache } from "../../auth/state/access.ts";
import { Agents } from "../../auth/state/agents.ts";
import { Credentials } from "../../auth/state/credentials.ts";
import { TokenRights } from "../../auth/state/token-rights.ts";
import type { ObjectContext } from "../base-object.ts";
import { Inbox } from "./inbox.ts";
import { MonitorList } from "./monitor-list.ts";
import { Sockets } from "./sockets.ts";

/** What the features of an account's object are built on. */
export interface Services {
  objectContext: ObjectContext;
  access: AccessCache;
  agents: Agents;
  inbox: Inbox;
  monitors: MonitorList;
  rights: TokenRights;
  sockets: Sockets;
}

export function createServices(objectContext: ObjectContext): Services {
  const agents = new Agents(objectContext, new Credentials(objectContext));
  const rights = new TokenRights(objectContext.store, agents);
  const access = new AccessCache(objectContext, agents, rights);
  const monitors = new MonitorList(objectContext, agents, access);
  const inbox = new Inbox(objectContext, { agents, access, monitors });

  return { objectContext, access, agents, inbox, monitors, rights, sockets: new Sockets(objectContext, agents, inbox) };
}
