import { agentName } from "../../core/agent.ts";
import type { Need } from "../../notify/rules/index.ts";
import { type Confirmation, isPending } from "./confirmation.ts";
import { type Launch, launchPath } from "./launch.ts";

function needOf(asked: Confirmation | Launch, kind: Need["kind"], verb: string): Need {
  const { id, agent, createdAt, repo, pull, title } = asked;

  return {
    cause: id,
    kind,
    people: [{ login: agent.login, userId: agent.userId, why: "agent-owner" }],
    since: createdAt,
    by: agentName(agent),
    repo,
    number: pull?.number,
    what: `${agentName(agent)} waits for you to ${verb}`,
    title,
    path: launchPath(id),
  };
}

export function confirmationNeeds(confirmations: Confirmation[]): Need[] {
  return confirmations.filter(isPending).map((one) => needOf(one, "confirmation", "confirm"));
}

/** A paused review is with the agent. */
export function launchNeeds(launches: Launch[]): Need[] {
  return launches.filter(({ ending }) => !ending).map((one) => needOf(one, "review-link", "look at code"));
}
