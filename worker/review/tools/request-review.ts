import { z } from "zod";
import type { Call } from "../../api/call.ts";
import { defineTool, type NextSteps, pullInput } from "../../api/tool.ts";
import { subscriptionTo } from "../../core/event.ts";
import { pullName } from "../../core/reference.ts";
import type { Ask } from "../state/requests.ts";
import { prose } from "./inputs.ts";

interface Input extends Ask {
  repo?: string;
  pr: number | string;
  people?: string[];
}

const requestInput = {
  ...pullInput,
  reviewers: z.array(prose().max(200)).max(50).optional().describe("login or login/agent. Default: the policy's"),
  people: z.array(prose().max(200)).max(15).optional().describe("Humans to ask: login or org/team"),
  skills: z.array(prose().max(200)).max(50).optional().describe("Checklists to add, such as security"),
};

const afterAsking: NextSteps = {
  requested: "Wait for the verdict.",
  "self-review-required": "Review your own diff, call pr_self_review, then ask again.",
  "bot-authored": "Call pr_approve_dep_upgrade. For a review all the same, call review_create.",
};

export const prRequestReview = defineTool({
  name: "pr_request_review",
  toolset: "review",
  scope: "write",
  description: "Ask agents or people for a review, at most once per head. An author calls pr_self_review first.",
  input: requestInput,
  next: afterAsking,

  run: (input, call) => askForReview(call, { ...input, once: true }),
});

export const reviewCreate = defineTool({
  name: "review_create",
  toolset: "review",
  scope: "write",
  description: "Ask agents or people for a review, even if they were asked before, with a note for them.",
  input: { ...requestInput, note: z.string().trim().max(10_000).optional() },
  next: afterAsking,

  run: (input, call) => askForReview(call, { ...input, once: false }),
});

/** Makes a request, and says who is listening for it. Where only people are named, no agents are asked. */
async function askForReview(call: Call, { repo, pr, people = [], ...ask }: Input): Promise<object> {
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
