import type { Call } from "../../api/call.ts";
import { subscriptionTo } from "../../core/event.ts";
import { pullName } from "../../core/reference.ts";
import type { Ask } from "../state/requests.ts";

/** Makes a request, and says who is listening for it. */
export async function askForReview(call: Call, input: Parameters<Call["pull"]>[0] & Ask): Promise<object> {
  const { repo, pr, ...ask } = input;
  const { ref, object } = await call.pull({ repo, pr });
  const asked = await object.reviews.ask(ref, call.agent, ask);
  const listening = "reviewers" in asked ? await object.jobs.listening(call.startedAt) : undefined;

  return { pr: pullName(ref), subscription: subscriptionTo.verdicts(pullName(ref)), ...asked, listening };
}
