import { z } from "zod";
import { botCommandIn } from "../../core/bots.ts";
import type { Settings } from "../../core/context.ts";
import type { Evaluation } from "../../core/evaluation.ts";
import { nonEmpty } from "../../core/lists.ts";
import { given, type Reason } from "../../core/reason.ts";
import { list, quote, quoteAll, sameName } from "../../core/text.ts";
import { feedback, holds, isHoldLabel, isHoldTitle, reviews } from "../../merge/rules/index.ts";
import { REVIEW_LABEL } from "../../review/rules/index.ts";

/** What merge bots and workflows commonly take as permission to merge, or to run untrusted code. */
const COMMANDING_LABEL =
  /auto.?merge|merge.?(?:queue|when|on|it|me)\b|(?:ready|ok|safe).(?:to|for).(?:merge|test|deploy)|^(?:merge|queue|lgtm|approved|ship.?it)$/i;

const names = z.array(z.string());

/** An edit of an issue or a pull request. Labels are only ever added and removed, so that one added meanwhile stays. */
export const changesSchema = z
  .object({
    title: z.string(),
    body: z.string(),
    state: z.enum(["open", "closed"]),
    stateReason: z.enum(["completed", "not_planned"]),
    addLabels: names,
    removeLabels: names,
    assignees: names,
    milestone: z.union([z.number(), z.string(), z.null()]),
    base: z.string(),
    draft: z.boolean(),
    removeReviewers: names,
  })
  .partial();

export type Changes = z.infer<typeof changesSchema>;

/** `labels` is the whole list that is wanted. */
export type RequestedEdit = Changes & { labels?: string[] };

export interface Plan {
  changes: Changes;
  /** Why it may not be done at all. */
  refusals: Reason[];
  /** Why it needs the person's confirmation. */
  cautions: Reason[];
}

type Rules = Pick<Settings, "policy" | "policyError">;

const among = (all: readonly string[], name: string): boolean => all.some((other) => sameName(other, name));

export function planEdit(requested: RequestedEdit, present: { labels: string[]; state: string }, rules: Rules): Plan {
  const { labels, addLabels = [], removeLabels = [], state, ...rest } = requested;
  const { policy, policyError } = rules;

  // What is removed is named as GitHub spells it, so no other spelling can remove a label unchecked.
  const added = [...(labels ?? []), ...addLabels].filter((name) => !among(present.labels, name));
  const removed = present.labels.filter((name) => among(removeLabels, name) || (labels && !among(labels, name)));
  const lifted = removed.filter((name) => policyError !== undefined || isHoldLabel(name, policy));

  const touched = [...added, ...removed];
  const commanding = added.filter((name) => COMMANDING_LABEL.test(name) && !isHoldLabel(name, policy));

  return {
    changes: {
      ...rest,
      state: state === present.state ? undefined : state,
      addLabels: nonEmpty(added),
      removeLabels: nonEmpty(removed),
    },
    refusals: given([
      botCommandIn(requested.body ?? ""),
      among(touched, policy.readyLabel) && {
        code: "ready-label",
        detail: `Pullwire keeps ${quote(policy.readyLabel)}. Use pr_monitor mark_ready or unmark_ready`,
      },
      commanding.length > 0 && {
        code: "bot-command",
        detail: `a bot could take the label ${quoteAll(commanding)} as your person's order. Ask them to add it`,
      },
      // In a URL, such a name turns "remove this label" into "remove all labels".
      touched.some((name) => /^\.{1,2}$/.test(name)) && {
        code: "label-name",
        detail: 'a label named "." or ".." can be changed only on GitHub',
      },
    ]),
    cautions: given([lifted.length > 0 && { code: "hold-label", detail: `it removes the label ${quoteAll(lifted)}` }]),
  };
}

interface Editor {
  userId: number;
  /** Whether it was this agent that made the pull request a draft. */
  drafted: boolean;
}

/** Adds whatever else would get round a merge check. */
export function planPullEdit(requested: RequestedEdit, evaluation: Evaluation, editor: Editor): Plan {
  const { pull, context } = evaluation;
  const plan = planEdit(requested, pull, context);
  const reviewers = pull.requests.map(({ name }) => name);

  const changes: Changes = {
    ...plan.changes,
    base: requested.base === pull.baseRef ? undefined : requested.base,
    draft: requested.draft === pull.draft ? undefined : requested.draft,
    removeReviewers: nonEmpty(reviewers.filter((name) => among(requested.removeReviewers ?? [], name))),
  };
  const { title = pull.title, state, base, draft, removeReviewers = [], removeLabels = [] } = changes;

  // The label is all that holds a request which GitHub cannot show, such as one to the author's own login.
  const withdrawn = [
    ...new Set([...removeReviewers, ...(among(removeLabels, REVIEW_LABEL) ? evaluation.reviewStatus.waitingOn : [])]),
  ];

  const cautions = given([
    withdrawn.length > 0 && { code: "review-request", detail: `it withdraws the request to ${quoteAll(withdrawn)}` },
    isHoldTitle(pull.title) &&
      !isHoldTitle(title) && { code: "hold-title", detail: "it takes the hold out of the title" },
    base !== undefined && { code: "base", detail: "its checks and reviews were for another base" },
    draft === false && !editor.drafted && { code: "draft", detail: "someone else made it a draft" },
    state === "open" && { code: "reopen", detail: "someone decided to close it" },
    state === "closed" && closingCaution(evaluation, editor),
  ]);
  const merged: Reason | false = pull.state === "merged" &&
    state !== undefined && { code: "merged", detail: "it is merged" };

  return { changes, refusals: given([...plan.refusals, merged]), cautions: [...plan.cautions, ...cautions] };
}

/** The same work in a new pull request would start without this one's holds, reviews and feedback. */
function closingCaution(evaluation: Evaluation, { userId }: Editor): Reason | false {
  if (evaluation.pull.author.id !== userId) return { code: "close", detail: `it is ${evaluation.pull.author.login}'s` };

  const objections = given([holds, reviews, feedback].flatMap((check) => check.refuse({ ...evaluation, request: {} })));
  const details = objections.map(({ detail }) => detail);
  return details.length > 0 && { code: "close", detail: `closing it would leave behind that ${list(details)}` };
}

export function isEmpty(changes: Changes): boolean {
  return Object.values(changes).every((value) => value === undefined);
}
