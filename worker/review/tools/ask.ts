import type { Call } from "../../api/call.ts";
import type { NextSteps } from "../../api/tool.ts";
import { subscriptionTo } from "../../core/event.ts";
import { pullName } from "../../core/reference.ts";
import type { Ask } from "../state/requests.ts";

interface Input extends Ask {
  repo?: string;
  pr: number | string;
  people?: string[];
}

export const afterAsking: NextSteps = {
  requested: "Wait for the verdict.",
  "self-review-required": "Review your own diff, call pr_self_review, then ask again.",
  "bot-authored": "Call pr_approve_dep_upgrade. For a review all the same, call review_create.",
};

/** Makes a request, and says who is listening for it. Where only people are named, no agents are asked. */
export async function askForReview(call: Call, { repo, pr, people = [], ...ask }: Input): Promise<object> {
  const { ref, object } = await call.pull({ repo, pr });
  const about = { pr: pullName(ref), subscription: subscriptionTo.verdicts(pullName(ref)) };

  const asksAgents = people.length === 0 || Boolean(ask.reviewers?.length);
  const agents = asksAgents ? await object.reviews.ask(ref, call.agent, ask) : undefined;
  if (agents && "reasons" in agents) return { ...about, ...agents };

  const asked = { ...about, ...agents, listening: agents && (await object.jobs.listening(call.startedAt)) };
  if (people.length === 0) return asked;

  const inPerson = await object.reviews.askPeople(ref, call.agent, { people, once: ask.once });
  return { ...asked, ...inPerson, status: agents?.status === "requested" ? agents.status : inPerson.status };
}
