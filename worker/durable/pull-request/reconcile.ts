import type { Agent } from "../../core/agent.ts";
import type { Evaluation } from "../../core/evaluation.ts";
import { isBatch } from "../../core/merge-queue.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import type { Modules } from "./modules.ts";

/**
 * All that follows a change of the snapshot, of a record or of the time. No step awaits, so the result is stored as a
 * whole; a step that needs GitHub stores that its task is due. Gives the times at which steps want to run again.
 */
export function reconcile(modules: Modules, snapshot: Snapshot): (number | undefined)[] {
  const { pull, label, feedback, reviewState, monitors, stay, watches } = modules;

  // A batch of the merge queue is nobody's work: it gets no label, row, review or figure.
  if (isBatch(snapshot))
    return [
      modules.expiry.reconcile(pull.evaluation()),
      monitors.report(pull.evaluation()),
      watches.reconcile(pull.evaluation()),
    ];

  // 1. Bring the records in line with the snapshot.
  modules.overrides.keepHoldAfterUpdate(snapshot);
  label.holdIfRemoved(snapshot);
  feedback.applyNewHold(snapshot);
  modules.sameChange.observe();
  modules.overrides.keepHoldOfSameDiff(pull.facts().pull);
  modules.changedPaths.observe();
  reviewState.observe();
  modules.editing.forgetEndedDraft(snapshot);
  const failureTimes = modules.failures.observe(snapshot);

  // 2. Evaluate, and again after each step that changed what an evaluation depends on.
  let evaluation = evaluate(modules);
  if (monitors.expire(evaluation)) evaluation = evaluate(modules);
  if (modules.follower.plan(evaluation, keepsWatched(modules))) evaluation = evaluate(modules);
  if (reviewState.requestReReviews(evaluation)) evaluation = evaluate(modules);
  if (reviewState.callBackPeople(evaluation)) evaluation = evaluate(modules);
  if (reviewState.askPool(evaluation)) evaluation = evaluate(modules);
  modules.orderFollower.withdrawIfOutdated(evaluation);
  if (stay.leaveIfRefused(evaluation)) evaluation = evaluate(modules);
  if (modules.jobState.update(evaluation)) evaluation = evaluate(modules);
  if (modules.orderFollower.updateStatus(evaluation)) evaluation = evaluate(modules);

  // 3. Act on the final evaluation.
  return [
    ...failureTimes,
    pull.recordOutcome(evaluation),
    pull.maintainers.reconcile(evaluation),
    label.reconcile(evaluation),
    modules.gateVerdict.reconcile(evaluation),
    modules.timeline.reconcile(evaluation),
    modules.publisher.reconcile(evaluation),
    modules.needs.reconcile(evaluation),
    modules.expiry.reconcile(evaluation),
    modules.readFailures.reconcile(waitingAgents(modules)),
    pull.maintainers.areMissing(evaluation) ? undefined : monitors.report(evaluation),
    reviewState.sendNotices(evaluation),
    modules.taskCache.reconcile(evaluation),
    modules.claimReactions.reconcile(evaluation),
    modules.departures.reconcile(evaluation),
    modules.jobState.reconcile(evaluation),
    modules.mergeRecord.reconcile(evaluation),
    modules.autoMerge.reconcile(evaluation),
    modules.stack.reconcile(evaluation),
    modules.upgradeAnalysis.reconcile(evaluation),
    modules.orderFollower.reconcile(evaluation),
    watches.reconcile(evaluation),
  ];
}

function evaluate({ pull, feedback, overrides }: Modules): Evaluation {
  feedback.noteAnswers();

  const evaluation = pull.evaluation();
  overrides.dropIfOutdated(evaluation);
  return evaluation;
}

/** What an evaluation needs of the diff. Where GitHub fails, the evaluation says that it waits, and the tasks try again. */
export async function readDiffs({ sameChange, changedPaths }: Modules): Promise<void> {
  await Promise.allSettled([sameChange.compare(), changedPaths.read()]);
}

/** All that can be done before the first read, and while a dropped snapshot is read again. */
export function reconcileUnread(modules: Modules): number | undefined {
  return modules.readFailures.reconcile(waitingAgents(modules));
}

function waitingAgents({ monitors, watches }: Modules): Agent[] {
  return [...monitors.all(), ...watches.all()].map(({ agent }) => agent);
}

/** Whether any module needs the snapshot kept fresh. */
export function keepsWatched(modules: Modules): boolean {
  const { label, gateVerdict, monitors, reviewState, mergeRecord, stay, orderFollower, watches } = modules;

  return [label, gateVerdict, monitors, reviewState, mergeRecord, stay, orderFollower, watches].some((module) =>
    module.keepsWatched(),
  );
}

/** GitHub no longer has the pull request, or no longer shows it to us. */
export function forget(modules: Modules): void {
  const { publisher, readFailures, expiry, monitors, reviewState, departures, stay, watches } = modules;

  for (const module of [
    publisher,
    readFailures,
    expiry,
    stay,
    modules.stack,
    monitors,
    reviewState,
    departures,
    watches,
  ]) {
    module.gone();
  }
  modules.jobState.gone();
  modules.needs.gone();
  modules.gateVerdict.gone();
}
