import { z } from "zod";
import type { WebhookEvent } from "../webhooks/courier.ts";

const Details = z.object({
  pull_request: z.object({ title: z.string().optional(), merged: z.boolean().nullish() }).optional(),
  review: z.object({ state: z.string() }).optional(),
  label: z.object({ name: z.string() }).optional(),
  check_run: z
    .object({
      name: z.string(),
      conclusion: z.string().nullable(),
      output: z.object({ title: z.string().nullable() }),
      pull_requests: z.array(z.object({ number: z.number() })),
    })
    .optional(),
});
type Details = z.infer<typeof Details>;

const deeds: Record<string, (details: Details) => string | undefined> = {
  "pull_request.opened": ({ pull_request }) => `opened "${pull_request?.title}"`,
  "pull_request.synchronize": () => "pushed",
  "pull_request.labeled": ({ label }) => `added the label ${label?.name}`,
  "pull_request.unlabeled": ({ label }) => `removed the label ${label?.name}`,
  "pull_request.closed": ({ pull_request }) => (pull_request?.merged ? "merged it" : "closed it"),
  "pull_request_review.submitted": ({ review }) =>
    review?.state === "commented" ? undefined : `reviewed: ${review?.state.replace("_", " ")}`,
  "pull_request_review_comment.created": () => "commented on a line",
  "issue_comment.created": () => "commented",
  "check_run.completed": ({ check_run: run }) =>
    run?.conclusion === "success"
      ? `passed ${run.name}`
      : `reports ${run?.conclusion} of ${run?.name}: ${run?.output.title}`,
};

/** What happened, in a line, for the events that a person watching the demo cares about. */
export function describeEvent({ name, action, repo, number, sender, payload }: WebhookEvent): string | undefined {
  const details = Details.safeParse(payload).data ?? {};
  const deed = deeds[`${name}.${action}`]?.(details);
  const pull = number ?? details.check_run?.pull_requests[0]?.number;

  return deed && `${repo}${pull ? `#${pull}` : ""}  ${sender} ${deed}`;
}
