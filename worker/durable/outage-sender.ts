import { type Agent, agentName } from "../core/agent.ts";
import type { Outage } from "../core/outage.ts";
import type { ObjectContext } from "./base-object.ts";
import { accountOf } from "./env.ts";
import { Outbox } from "./outbox.ts";

export type SendOutage = (agents: Agent[], outage: Outage) => void;

/** It has an outbox of its own, since other events can be held up by the very outage that it tells of. */
export function outageSender(objectContext: ObjectContext): SendOutage {
  const outbox = new Outbox<{ agent: Agent; outage: Outage }>(objectContext, "outage notices", ({ agent, outage }) =>
    accountOf(objectContext.env, agent).inbox.tellOfOutage(agent.name, outage),
  );

  return (agents, outage) =>
    outbox.sendAll(agents.map((agent) => ({ lane: agentName(agent), message: { agent, outage } })));
}
