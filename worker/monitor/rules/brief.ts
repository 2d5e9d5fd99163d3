import type { DistinctFailure, DistinctFailures } from "../../ci/rules/index.ts";
import { agentName } from "../../core/agent.ts";
import type { Evaluation } from "../../core/evaluation.ts";
import type { Topic } from "../../core/event.ts";
import { entryKey } from "../../core/feedback.ts";
import { nonEmpty } from "../../core/lists.ts";
import { clip, pageOf } from "../../core/paging.ts";
import { hasBrief } from "../../core/readiness.ts";
import type { Thread } from "../../core/snapshot.ts";
import { type Status, statusOf } from "../../core/status.ts";
import { count } from "../../core/text.ts";
import { type Finding, openPositions, type ReviewRecords, threadsOfFinding } from "../../review/rules/index.ts";
import { splitSuggestion } from "./boilerplate.ts";
import { type Item, notesOn, type Page, readOn, UNTRUSTED, type Unanswered } from "./feedback-page.ts";
import { factsOf, type Monitor } from "./monitor.ts";

const CODE_LINES = 20;
const CODE_LENGTH = 1500;
const FILES_SHOWN = 50;
const FINDINGS_LENGTH = 15_000;

/** What a brief shows of all that a report can tell. */
const SHOWN_TOPICS: Topic[] = ["state", "base", "commits", "failed", "ci", "conflict"];

interface BriefItem extends Omit<Item, "at" | "url" | "stripped" | "untrusted"> {
  /** `code` is the lines that it is on, which `suggestion` would replace. */
  untrusted: Item["untrusted"] & { code?: string; suggestion?: string };
}

interface BriefFinding extends Pick<Finding, "id" | "severity" | "blocking" | "path" | "line"> {
  by: string;
  thread?: string;
  /** Absent where `feedback` has its words. */
  untrusted?: Pick<Finding, "title" | "evidence" | "remediation">;
}

/** All that the next step needs. What has nothing to say is left out. */
export interface Brief extends Pick<Status, "pr" | "headSha" | "ready" | "blockers" | "stack" | "stale" | "next"> {
  /** For a caller without a monitor, who may know nothing of it. */
  about?: { author: string; branch: string; fork?: string; base: string; untrusted: { title: string; body: string } };
  /** `batch` is the merge queue's pull request on which it failed. */
  failures?: (DistinctFailure & { batch?: number })[];
  feedback?: BriefItem[];
  findings?: BriefFinding[];
  conflicts?: string[];
  omitted?: string[];
  note?: string;
}

/** What was read for a brief. `unread` says what could not be, and why. */
export interface Material {
  failures: DistinctFailures;
  feedback: Page;
  /** By the id of each thread's first comment: the diff, down to the line that it is on. */
  hunks: ReadonlyMap<string, string>;
  conflicts: string[];
  records: ReviewRecords;
  unread: string[];
  stale?: string;
}

/** The lines that a thread is on, as they were when it began. */
function codeOf({ startLine, line, side, comments }: Thread, hunks: Material["hunks"]): string | undefined {
  const hunk = hunks.get(comments[0]?.id ?? "");
  if (!hunk || !line) return undefined;

  const ofSide = side === "LEFT" ? /^[ -]/ : /^[ +]/;
  const lines = hunk.split("\n").filter((text) => ofSide.test(text));
  const shown = lines.slice(-Math.min(line - (startLine ?? line) + 1, CODE_LINES)).map((text) => text.slice(1));
  const notice = line - (startLine ?? line) >= shown.length ? [`[the last ${count(shown.length, "line")}]`] : [];

  return clip([...notice, ...shown].join("\n"), CODE_LENGTH);
}

function briefItem({ item, thread }: Unanswered, isFirst: boolean, hunks: Material["hunks"]): BriefItem {
  const { at: _at, url: _url, stripped: _stripped, untrusted, ...about } = item;
  const words = thread ? splitSuggestion(untrusted.body) : untrusted;
  const code = thread && isFirst ? codeOf(thread, hunks) : undefined;

  return { ...about, untrusted: { code, earlier: untrusted.earlier, ...words } };
}

function findingsOf({ pull }: Evaluation, { records, feedback }: Material): BriefFinding[] {
  const isShown = (text: string | undefined): boolean =>
    !text || feedback.shown.some(({ item }) => item.untrusted.body.includes(text));

  return openPositions(records)
    .toSorted((left, right) => Number(right.finding.blocking) - Number(left.finding.blocking))
    .map(({ finding, verdict }) => {
      const { id, severity, blocking, path, line, title, evidence, remediation } = finding;
      const thread = threadsOfFinding(pull, records, id).at(-1)?.id;
      const isInFeedback = [id, evidence, remediation].every(isShown);

      const about = { id, by: agentName(verdict.agent), severity, blocking, thread };
      return isInFeedback ? about : { ...about, path, line, untrusted: { title, evidence, remediation } };
    });
}

/** Every step that is the author's, so that one push can take them all. */
function nextOf({ blockers, next }: Evaluation, { feedback, stale }: Material, isCold: boolean): string {
  const [first] = blockers;
  const steps = first && hasBrief(first) && !stale ? blockers.filter(hasBrief).map((blocker) => blocker.next) : [next];
  const adoption = isCold ? "To take it over, check out its branch and call pr_monitor start." : undefined;

  return [adoption, readOn(feedback), ...steps].filter(Boolean).join(" ");
}

function aboutOf({ pull }: Evaluation): Brief["about"] {
  const { author, headRef, headRepo, repo, baseRef, title, body } = pull;
  const fork = headRepo === repo.name ? undefined : headRepo;

  return { author: author.login, branch: headRef, fork, base: baseRef, untrusted: { title, body } };
}

export function briefOf(evaluation: Evaluation, material: Material, isMonitoring: boolean): Brief {
  const { pull } = evaluation;
  const { failures, feedback, hunks, conflicts, stale } = material;
  const { pr, headSha, ready, blockers, stack } = statusOf(evaluation);

  const findings = pageOf(pull.state === "open" ? findingsOf(evaluation, material) : [], 0, {
    maxLength: FINDINGS_LENGTH,
  });
  const shown = {
    about: isMonitoring ? undefined : aboutOf(evaluation),
    failures: nonEmpty(failures.failures),
    feedback: nonEmpty(
      feedback.shown.map((one, index) => briefItem(one, one.thread !== feedback.shown[index - 1]?.thread, hunks)),
    ),
    findings: nonEmpty(findings.items),
    conflicts: nonEmpty(conflicts.slice(0, FILES_SHOWN)),
  };

  const omitted = [
    failures.omitted,
    feedback.omitted && `${count(feedback.omitted.items, "more item")} of feedback`,
    findings.nextOffset ? count(findings.total - findings.nextOffset, "more finding") : undefined,
    conflicts.length > FILES_SHOWN ? `${count(conflicts.length - FILES_SHOWN, "more file")} in conflict` : undefined,
    ...material.unread,
  ].filter((text) => text !== undefined);

  return {
    pr,
    headSha,
    ready,
    blockers: blockers.map(({ code, detail }) => ({ code, detail: code === "feedback" ? "see feedback" : detail })),
    stack,
    ...shown,
    omitted: nonEmpty(omitted),
    stale,
    note: Object.values(shown).some(Boolean) ? [UNTRUSTED, ...notesOn(feedback, pull)].join(" ") : undefined,
    next: nextOf(evaluation, material, !isMonitoring && pull.state === "open"),
  };
}

/** The keys of what a brief has told this monitor's agent. Feedback that it had no room for is not among them. */
export function toldBy(evaluation: Evaluation, { feedback }: Material, monitor: Monitor): string[] {
  const facts = factsOf(monitor, evaluation).filter(({ topic }) => SHOWN_TOPICS.includes(topic));
  const blockers = evaluation.blockers.filter(({ code }) => code !== "feedback");

  return [
    `commit:${evaluation.pull.headSha}`,
    ...facts.map(({ key }) => key),
    ...blockers.flatMap(({ keys }) => keys),
    ...feedback.shown.map(({ entry }) => entryKey(entry)),
  ];
}
