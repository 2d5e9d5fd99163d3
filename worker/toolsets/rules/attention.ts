import { agentName, sameAgent } from "../../core/agent.ts";
import type { Evaluation } from "../../core/evaluation.ts";
import { isRelevant } from "../../core/feedback.ts";
import { namesOf } from "../../core/people.ts";
import { isOfHead } from "../../core/snapshot.ts";
import { list, sameName, shortSha } from "../../core/text.ts";
import { SECOND } from "../../core/time.ts";
import type { Watch } from "./watch.ts";

type Cause = (evaluation: Evaluation, watch: Watch) => string | false | undefined;

const ended: Cause = ({ pull }) => pull.state !== "open" && `is ${pull.state}.`;

const reviewRequested: Cause = ({ pull, reviewStatus }, { agent }) => {
  const byLogin = pull.requests.some(({ userId }) => userId === agent.userId);
  const byName = reviewStatus.waitingOn.some((name) => sameName(name, agent.login) || sameName(name, agentName(agent)));

  return (byLogin || byName) && "needs you: your review is requested.";
};

const authorsTurn: Cause = ({ pull, blockers, ready, named }, { agent }) => {
  if (pull.author.id !== agent.userId) return undefined;
  if (ready) return named ? `is ready for ${namesOf(named)} to review or merge.` : "is ready, and on its way to merge.";

  // The author knows of its own draft and its own hold.
  const work = blockers.filter(({ who, code, by }) => who === "author" && code !== "draft" && !sameAgent(by, agent));
  return work.length > 0 && `needs you: ${list(work.map(({ detail }) => detail))}.`;
};

const pushedSinceReview: Cause = ({ pull }, { agent }) => {
  const reviewed = pull.reviews.findLast(({ author }) => author.id === agent.userId)?.sha;
  const hasMoved =
    pull.author.id !== agent.userId && reviewed !== undefined && !pull.comparing && !isOfHead(pull, reviewed);

  return (
    hasMoved &&
    `needs you: its head moved from ${shortSha(reviewed)}, which you reviewed, to ${shortSha(pull.headSha)}.`
  );
};

const answeredInThread: Cause = (evaluation, { agent, startedAt }) => {
  const answer = evaluation.pull.threads
    .filter(({ comments }) => comments.some(({ author }) => author.id === agent.userId))
    .flatMap(({ comments }) => comments.slice(-1))
    // GitHub's times are whole seconds.
    .find(
      (last) => last.author.id !== agent.userId && last.createdAt > startedAt - SECOND && isRelevant(last, evaluation),
    );

  return answer && `needs you: ${answer.author.login} answered in a thread of yours.`;
};

const causes = [ended, reviewRequested, authorsTurn, pushedSinceReview, answeredInThread];

/** Why a pull request needs the watcher's attention, if it does. It gives facts, and nothing that anyone wrote. */
export function attentionNeeded(evaluation: Evaluation, watch: Watch): string | undefined {
  return causes.map((cause) => cause(evaluation, watch)).find(Boolean) || undefined;
}
