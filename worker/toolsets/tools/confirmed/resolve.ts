import { z } from "zod";
import type { Call } from "../../../api/call.ts";
import { type PullRef, pullName } from "../../../core/reference.ts";
import { lineSuffix } from "../../../core/snapshot.ts";
import { pullRequestOf } from "../../../durable/env.ts";
import { defineAction, requestConfirmation } from "../../../human-review/index.ts";
import type { Resolution } from "../../state/pull-comments.ts";

export const resolveConfirmed = defineAction({
  kind: "resolve",
  scope: "write",
  repeatable: true,
  needed: true,
  payload: z.object({ number: z.number(), thread: z.string(), seen: z.string() }),

  async perform({ number, thread, seen }, { env, agent }, repo) {
    const ref = { repo, number };
    const { status } = await pullRequestOf(env, ref).actions.remarks.resolve(ref, agent, thread, seen);

    return status === "needs-person"
      ? { status: "outdated", message: "The thread has changed since, so it was not resolved." }
      : { status: "done", message: "The thread is resolved.", result: { status: "resolved" } };
  },
});

export async function requestResolve(
  call: Call,
  ref: PullRef,
  { thread, seen, caution, outline }: Extract<Resolution, { status: "needs-person" }>,
): Promise<object> {
  const { repo, number } = ref;

  const launch = await requestConfirmation(call, resolveConfirmed, {
    repo,
    pull: { number, headSha: outline.headSha },
    payload: { number, thread: thread.id, seen },
    shown: {
      title: `Resolve a thread on ${pullName(ref)}`,
      button: "Resolve",
      link: { text: outline.title, url: thread.comments[0]?.url ?? outline.url },
      facts: [
        { label: "Place", value: thread.path + lineSuffix(thread) },
        { label: "Why you are asked", value: caution.detail },
      ],
      passages: thread.comments.map(({ author, body }) => ({ label: `${author.login} wrote`, text: body })),
    },
  });
  return { ...launch, reasons: [caution] };
}
