import { isPersons } from "../../../core/authorship.ts";
import type { Evaluation } from "../../../core/evaluation.ts";
import { entryKey, resolutionKey } from "../../../core/feedback.ts";
import { describePlace } from "../../../core/readiness.ts";
import type { Reason } from "../../../core/reason.ts";
import { approvalsOf, type Entry, loginsOf, type Snapshot, type Thread, verdictsOf } from "../../../core/snapshot.ts";
import { count, list, quoteAll, sameName } from "../../../core/text.ts";
import type { MergeCheck } from "./facts.ts";

export function changesRequested(pull: Snapshot): Reason | false {
  const objectors = loginsOf(verdictsOf(pull).filter(({ state }) => state === "changes-requested"));

  return objectors.length > 0 && { code: "changes-requested", detail: `${list(objectors)} requested changes` };
}

/** GitHub knows nothing of a request to the pool or the author's own agent, and names only the login of any other. */
function askedOf({ pull, reviewStatus }: Evaluation): string[] {
  const ours = [...reviewStatus.waitingOn, ...(reviewStatus.abandonedBy ?? [])];
  const isOurs = (name: string): boolean =>
    ours.some((one) => sameName(one, name) || sameName(one.replace(/\/.*/, ""), name));

  return [...new Set(ours), ...pull.requests.flatMap(({ name }) => (isOurs(name) ? [] : name))];
}

export const reviews: MergeCheck = {
  name: "Reviews",
  refuse(facts) {
    const { pull, reviewStatus } = facts;
    const asked = askedOf(facts);
    const claimants = reviewStatus.claims.map(({ agent }) => agent);
    const findings = reviewStatus.blockers.filter(
      ({ code }) => code !== "review-requested" && code !== "review-claimed",
    );

    return [
      asked.length > 0 && { code: "review-requested", detail: `a review is requested from ${quoteAll(asked)}` },
      claimants.length > 0 && { code: "review-claimed", detail: `${list(claimants)} is reviewing it` },
      changesRequested(pull),
      ...findings.map(({ code, detail }) => ({ code, detail })),
    ];
  },
  evidence: (facts) =>
    `${count(verdictsOf(facts.pull).length, "verdict")}, ${count(askedOf(facts).length, "request")}, ${count(facts.reviewStatus.claims.length, "claim")}`,
};

export const personsApproval: MergeCheck = {
  name: "A person's approval",
  refuse: ({ reviewStatus }) => [reviewStatus.needsPerson],
  evidence: ({ policy: { require } }) =>
    require.humanApproval.length > 0 ? `required for ${quoteAll(require.humanApproval)}` : "not required",
};

/** A person is satisfied when they say so themselves, and not through their agent. */
function isSatisfied(entry: Entry, thread: Thread | undefined, evaluation: Evaluation): boolean {
  const resolved = thread && evaluation.answers[resolutionKey(thread, entry.author)]?.includes(entryKey(entry));
  const approvedSince = approvalsOf(evaluation.pull).some(
    (approval) =>
      approval.author.id === entry.author.id &&
      approval.createdAt >= (entry.editedAt ?? entry.createdAt) &&
      isPersons(approval, evaluation),
  );

  return resolved || approvedSince;
}

export const feedback: MergeCheck = {
  name: "Feedback",
  refuse(evaluation) {
    const [unanswered, unsatisfied] = [new Set<string>(), new Set<string>()];

    for (const discussion of evaluation.discussions) {
      for (const entry of discussion.feedback) {
        const place = describePlace(evaluation.authorship, entry, discussion.thread);
        const needsThePerson = isPersons(entry, evaluation) && entry.author.id !== evaluation.pull.author.id;

        if (discussion.unanswered.includes(entry)) unanswered.add(place);
        else if (needsThePerson && !isSatisfied(entry, discussion.thread, evaluation)) unsatisfied.add(place);
      }
    }

    return [
      unanswered.size > 0 && {
        code: "feedback",
        detail: `unanswered feedback from ${list([...unanswered])} needs a reply`,
      },
      unsatisfied.size > 0 && {
        code: "feedback-unconfirmed",
        detail: `a reply is not enough: it needs a resolution or a later approval from ${list([...unsatisfied])}`,
      },
    ];
  },
  evidence: ({ discussions }) => count(discussions.flatMap((discussion) => discussion.feedback).length, "comment"),
};
