import { z } from "zod";
import { type Agent, agentName, agentSchema } from "../core/agent.ts";
import { type Outage, outageSchema } from "../core/outage.ts";
import type { ObjectContext } from "./base-object.ts";
import { accountOf } from "./env.ts";
import { outbox } from "./schema.ts";

export type SendOutage = (agents: Agent[], outage: Outage) => void;

const notices = outbox("outage notices", z.object({ agent: agentSchema, outage: outageSchema }));

/** An entry for a schema. It has its own outbox, since the outage that it reports can hold up other events. */
export function outageSender(context: ObjectContext): SendOutage {
  const queue = notices(context)(({ agent, outage }) =>
    accountOf(context.env, agent).inbox.tellOfOutage(agent.name, outage),
  );

  return (agents, outage) =>
    queue.sendAll(agents.map((agent) => ({ lane: agentName(agent), message: { agent, outage } })));
}
