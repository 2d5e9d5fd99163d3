import { z } from "zod";
import type { Call } from "../../api/call.ts";
import { defineTool, pullInput } from "../../api/tool.ts";
import { LONG_WAIT_SECONDS, WAIT_SECONDS, waitForEvents } from "../../api/wait.ts";
import { type InboxEvent, type InboxPage, subscriptionTo } from "../../core/event.ts";
import { type PullRef, pullName } from "../../core/reference.ts";
import { accountOf, pullRequestOf } from "../../durable/env.ts";
import { waitForLaunch } from "../../human-review/index.ts";
import { afterMerging } from "../../merge/rules/index.ts";

const STATES_SHOWN = 100;

export const cursorInput = z
  .union([z.number(), z.string()])
  .refine((cursor) => /^\d{1,15}$/.test(String(cursor)), "must be a cursor from an earlier result")
  .transform(Number);

export const prWait = defineTool({
  name: "pr_wait",
  toolset: "monitor",
  scope: "read",
  description:
    `Waits ${WAIT_SECONDS} s (timeoutSeconds: up to ${LONG_WAIT_SECONDS}) for your inbox's events after \`cursor\`. ` +
    "Without a cursor, gives the current state and a cursor. With `launchId`, waits for that person's review.",
  input: {
    cursor: cursorInput.optional(),
    repo: pullInput.repo,
    pr: pullInput.pr.optional().describe("Only this pull request"),
    launchId: z.string().max(100).optional(),
    timeoutSeconds: z.number().min(0).optional(),
  },
  next: {
    ...afterMerging,
    ...Object.fromEntries(["notes", "discuss", "polish"].map((status) => [status, "Do what `prompt` says."])),
    started: "Wait for it to end.",
    declined: "Ask your person what they want, and do not repeat the request.",
    outdated: "Look at what has changed, and ask again if it is still wanted.",
    expired: "Ask again if it is still wanted.",
    unknown: "See on GitHub whether it was done, before you ask again.",
  },

  async run({ cursor, repo, pr, launchId, timeoutSeconds }, call) {
    if (launchId !== undefined) {
      const result = await waitForLaunch(call, launchId, timeoutSeconds);
      return result.status === "waiting" ? result : { ...result, unsubscribed: [subscriptionTo.launch(launchId)] };
    }

    // The inbox checks each event itself, and may have an outage to tell of.
    const naming = cursor === undefined ? call : call.onLastKnownAccess();
    const ref = pr === undefined ? undefined : (await naming.pull({ repo, pr })).ref;
    const filter = { pull: ref && { repoId: ref.repo.id, number: ref.number } };
    const page = await (cursor === undefined
      ? currentState(call, ref)
      : waitForEvents(call, cursor, filter, timeoutSeconds));

    // An event says itself what to do next.
    return page.events.length > 0 ? page : { ...page, next: "Call pr_wait again with this cursor." };
  },
});

/** The cursor is taken first, so that nothing falls between the state and the events after it. */
async function currentState(
  { env, agent }: Call,
  only: PullRef | undefined,
): Promise<InboxPage & { omitted?: string }> {
  const account = accountOf(env, agent);
  const cursor = await account.inbox.cursor();
  const [pulls, reviews] = only
    ? [[only], [only]]
    : await Promise.all([account.monitors.of(agent.name), account.reviews.of(agent.name)]);

  const stateOf = (ref: PullRef, text: string | undefined): InboxEvent[] =>
    text ? [{ id: cursor, kind: "state", pr: pullName(ref), text }] : [];

  const events = pulls
    .slice(0, STATES_SHOWN)
    .map(async (ref) => stateOf(ref, await pullRequestOf(env, ref).monitors.describe(ref, agent)));
  const duties = reviews
    .slice(0, STATES_SHOWN)
    .map(async (ref) => stateOf(ref, await pullRequestOf(env, ref).reviews.describe(agent)));

  const omitted = [
    pulls.length > STATES_SHOWN &&
      `${pulls.length - STATES_SHOWN} more monitored pull requests; ask about each with pr.`,
    reviews.length > STATES_SHOWN && "More reviews wait; review_list gives them.",
  ].filter(Boolean);
  return {
    events: (await Promise.all([...events, ...duties])).flat(),
    cursor,
    omitted: omitted.join(" ") || undefined,
  };
}
