import { AccessCache } from "../../auth/state/access.ts";
import { Agents } from "../../auth/state/agents.ts";
import { Credentials } from "../../auth/state/credentials.ts";
import { TokenRights } from "../../auth/state/token-rights.ts";
import { MonitorList } from "../../monitor/state/monitor-list.ts";
import type { Ground } from "../base-object.ts";
import { Inbox } from "./inbox.ts";
import { Sockets } from "./sockets.ts";

/** What the features of an account's object are built on. */
export interface Parts {
  ground: Ground;
  access: AccessCache;
  agents: Agents;
  inbox: Inbox;
  monitors: MonitorList;
  rights: TokenRights;
  sockets: Sockets;
}

export function assemble(ground: Ground): Parts {
  const agents = new Agents(ground, new Credentials(ground));
  const rights = new TokenRights(ground.store, agents);
  const access = new AccessCache(ground, agents, rights);
  const monitors = new MonitorList(ground, agents, access);
  const inbox = new Inbox(ground, { agents, access, monitors });

  return { ground, access, agents, inbox, monitors, rights, sockets: new Sockets(ground, agents, inbox) };
}
