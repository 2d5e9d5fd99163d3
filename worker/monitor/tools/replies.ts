import { z } from "zod";
import type { Call, Target } from "../../api/call.ts";
import { strictObject } from "../../core/input.ts";
import { nonEmpty } from "../../core/lists.ts";
import { Problem } from "../../core/problem.ts";
import { resolveThreads } from "../../toolsets/index.ts";

/** Each is one or two writes, of the 80 a minute that GitHub allows. */
const MAX_REPLIES = 30;

export const replyShape = {
  thread: z.union([z.string().trim().max(200), z.number()]).transform(String),
  body: z.string().trim().min(1).max(60_000),
  resolve: z.boolean(),
};

export const repliesInput = z
  .array(strictObject(z.object(replyShape).partial().shape))
  .min(1)
  .max(MAX_REPLIES, `must be ${MAX_REPLIES} or fewer; send the rest in another call`);

type Reply = z.infer<typeof repliesInput>[number];

const TRY_AGAIN = "Not all were done: see `failed`. Deal with the cause, and repeat the call; nothing is posted twice.";

/** Answers each thread, and then resolves those that were asked for. A person confirms all of theirs at one link. */
export async function answer(call: Call, target: Target, replies: Reply[]): Promise<object> {
  const { ref, object } = target;
  const onlyResolves = ({ thread = "conversation", resolve }: Reply): boolean =>
    Boolean(resolve) && thread !== "conversation";
  if (replies.some((reply) => !reply.body && !onlyResolves(reply))) throw new Problem("input", "reply needs a body.");

  const answered = await object.feedback.reply(ref, call.agent, replies);
  if (!("toResolve" in answered)) return answered;

  const { toResolve, failed: unposted, ...result } = answered;
  const { resolved, failed: unresolved, leftOpen, launch } = await resolveThreads(call, target, toResolve);
  const failed = nonEmpty([...unposted, ...unresolved]);
  const next = [failed && TRY_AGAIN, launch?.next, !failed && !launch?.next && result.next].filter(Boolean).join(" ");

  return {
    ...launch,
    ...result,
    url: launch?.url ?? result.url,
    status: failed ? "incomplete" : result.status,
    resolved: resolved || undefined,
    leftOpen: nonEmpty(leftOpen),
    failed,
    next,
  };
}
