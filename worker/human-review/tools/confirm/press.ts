import { beginCall, type RequestContext } from "../../../api/call.ts";
import { isProblem, Problem } from "../../../core/problem.ts";
import { accountOf, pullRequestOf } from "../../../durable/env.ts";
import { ANSWERS, type Confirmation, isPending } from "../../rules/confirmation.ts";
import { callAs, checkedRepo } from "../on-behalf.ts";
import { actions } from "./actions.ts";

/** Performs what a person has just confirmed. Whatever can be checked is checked before the one press is spent. */
export async function press(requestContext: RequestContext, confirmation: Confirmation): Promise<void> {
  const { id, agent, kind, pull } = confirmation;
  const account = accountOf(requestContext.env, agent);
  const action = actions.find((candidate) => candidate.kind === kind);
  const contents = await account.confirmations.contents(id);
  if (!action || !contents) throw new Problem("not-found", "This can no longer be done. Have your agent ask again.");
  if (!isPending(confirmation)) return;

  const call = await callAs(requestContext, agent, action.scope);
  const repo = await checkedRepo(call, confirmation.repo);
  // Nobody confirms what their own session could not do.
  await checkedRepo(beginCall(requestContext, action.scope), repo);

  if (pull?.headSha) {
    const ref = { repo, number: pull.number };
    const { headSha } = await pullRequestOf(requestContext.env, ref).human.outline(ref, { read: true });
    if (headSha !== pull.headSha) return account.confirmations.withdraw(id, ANSWERS.outdated);
  }

  if (!(await account.confirmations.press(id))) return;

  try {
    const { result, ...answer } = await action.perform(contents.payload, call, repo);
    await account.confirmations.answer(id, { ...answer, result: JSON.stringify(result) });
  } catch (error) {
    if (isProblem(error) && error.kind !== "outage" && !(action.repeatable && error.kind === "rate-limited")) {
      return account.confirmations.answer(id, { status: "refused", message: error.message });
    }

    await account.confirmations.interrupted(id);
    if (action.repeatable || !isProblem(error)) throw error;
  }
}
