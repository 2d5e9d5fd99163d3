import { type Agent, agentName } from "../../core/agent.ts";
import { codeSpan, plainLine } from "../../core/markdown.ts";
import { clip } from "../../core/paging.ts";
import { count, shortSha } from "../../core/text.ts";
import { fitBody, placeOf } from "./body.ts";
import type { LineComment } from "./change.ts";
import { type Assessment, blockersAmong, type Finding, isGone, isOpen } from "./finding.ts";
import type { Intent } from "./records.ts";

type Said = Pick<Intent, "agent" | "sha" | "event" | "opinion" | "withheld" | "summary" | "findings" | "assessments">;

const records = { approve: "approved", "request-changes": "requested changes", comment: "commented" };
const verdicts = { approve: "Approve", "request-changes": "Request changes", comment: "Comment" };

/** Reads after the reviewer's name, and holds none of the reviewer's words. */
export function verdictWords({ event, opinion, findings }: Pick<Said, "event" | "opinion" | "findings">): string {
  if (!opinion) return records[event];

  const blockers = blockersAmong(findings).length;
  return `gave a second opinion (${opinion}${blockers > 0 ? `; ${count(blockers, "blocking finding")}` : ""})`;
}

function labelled(label: string, text: string | undefined): string[] {
  return text ? [`**${label}:** ${text}`] : [];
}

function headline({ id, title, blocking }: Finding): string {
  return `${blocking ? "**Blocking:** " : ""}${plainLine(title)} (${codeSpan(id)})`;
}

function findingText(finding: Finding): string {
  const { severity, confidence, scope, status } = finding;

  return [
    headline(finding),
    `_Severity: ${severity} · confidence: ${confidence} · scope: ${scope} · status: ${status}_`,
    ...labelled("Evidence", finding.evidence),
    ...labelled("Remedy", finding.remediation),
    ...labelled("Reopened because", finding.reopenedBecause),
  ].join("\n\n");
}

function section(heading: string, lines: string[]): string[] {
  return lines.length > 0 ? [`#### ${heading}\n\n${lines.map((line) => `- ${line}`).join("\n")}`] : [];
}

function assessmentLine({ findingId, disposition, rationale }: Assessment): string {
  return `${disposition === "confirm" ? "Confirmed" : "Refuted"} ${codeSpan(findingId)}: ${rationale}`;
}

/** What people read of an agent's review: its body, and a comment for each open finding that has a place. */
export function reviewText(said: Said): { paragraphs: string[]; comments: LineComment[] } {
  const { agent, sha, event, opinion, withheld, findings } = said;
  const kind = opinion ? `Second opinion (${opinion})` : "Review";
  const caveat = withheld ? ` Posted as a comment, and not counted by GitHub, because ${withheld}.` : "";

  const comments = findings.flatMap((finding) => {
    const { path, line } = finding;
    return path && isOpen(finding) ? { path, line, body: findingText(finding) } : [];
  });
  const unplaced = findings.filter((finding) => !isGone(finding) && !(finding.path && isOpen(finding)));

  const paragraphs = [
    `**${kind} by the agent ${codeSpan(agentName(agent))} at ${shortSha(sha)}: ${verdicts[event]}.**${caveat}`,
    said.summary,
    ...section("Assessments", said.assessments.map(assessmentLine)),
    ...section(
      "Findings",
      findings.map((finding) => `${headline(finding)}: ${finding.severity}, ${finding.status}`),
    ),
    ...unplaced.map((finding) => `---\n\n${findingText(finding)}`),
  ];
  return { paragraphs, comments };
}

export interface SelfReview {
  whatChanged: string;
  howVerified: string;
  whyReady: string;
}

export function selfReviewText(agent: Agent, sha: string, { whatChanged, howVerified, whyReady }: SelfReview): string {
  return fitBody([
    `### Self-review\n\nBy the agent ${codeSpan(agentName(agent))}, at ${sha}.`,
    `#### What changed\n\n${whatChanged}`,
    `#### How it was verified\n\n${howVerified}`,
    `#### Why it is ready\n\n${whyReady}`,
  ]);
}

export interface FollowUp {
  title: string;
  problem: string;
  rationale: string;
  acceptanceCriteria: string[];
  findingIds: string[];
}

/** `known` gives what the reviews said of a finding. */
export function followUpText(
  { problem, rationale, acceptanceCriteria, findingIds }: FollowUp,
  origin: { agent: Agent; number: number; sha: string },
  known: (id: string) => Finding | undefined,
): string {
  const findingLine = (id: string): string => {
    const finding = known(id);
    if (!finding) return codeSpan(id);

    const { path, line, remediation = "" } = finding;
    const place = path ? ` at ${placeOf({ path, line })}` : "";
    return `${headline(finding)}${place}. ${plainLine(clip(remediation, 500))}`.trimEnd();
  };

  return fitBody([
    `Follows up #${origin.number} at ${origin.sha}. Filed by the agent ${codeSpan(agentName(origin.agent))}.`,
    `#### Problem\n\n${problem}`,
    `#### Why it was left for later\n\n${rationale}`,
    ...section(
      "Acceptance criteria",
      acceptanceCriteria.map((criterion) => `[ ] ${plainLine(criterion)}`),
    ),
    ...section("Findings", findingIds.map(findingLine)),
  ]);
}
