import { agentName } from "../../core/agent.ts";
import { type Assessment, type Finding, isOpen } from "./finding.ts";
import type { Opinion, ReviewEvent, ReviewRecords } from "./records.ts";
import { gravest, lastOfEach, ledgerOf, roundsOf, stands } from "./rounds.ts";

/** A finding as one review gave it, and what has become of it since. */
export interface TracedFinding extends Finding {
  fate: Finding["status"] | "dismissed";
  stillBlocks: boolean;
}

/** Its summary, and the texts of its findings and assessments, are the reviewer's own words. */
export interface PastReview {
  by: string;
  at: number;
  url: string;
  primary: boolean;
  event: ReviewEvent;
  opinion?: Opinion;
  /** Why GitHub has it as a comment review. */
  withheld?: string;
  dismissed: boolean;
  /** Whether its writer has since given another verdict on the same head. */
  replaced: boolean;
  summary: string;
  findings: TracedFinding[];
  assessments: Assessment[];
}

export interface PastRound {
  round: number;
  sha: string;
  reviews: PastReview[];
}

/** The review rounds, oldest first, with the fate of each finding. */
export function historyOf(records: ReviewRecords): PastRound[] {
  const ledger = ledgerOf(records);

  const trace = (finding: Finding): TracedFinding => {
    const last = gravest(ledger.get(finding.id));
    if (!last) return { ...finding, fate: finding.status, stillBlocks: finding.blocking };

    const dismissed = last.verdict.dismissed && isOpen(last.finding);
    const fate = dismissed ? "dismissed" : last.finding.status;
    return { ...finding, fate, stillBlocks: stands(last) && last.finding.blocking };
  };

  return roundsOf(records).map(({ number, sha, verdicts }) => {
    const standing = lastOfEach(verdicts);

    const reviews = verdicts.map<PastReview>((verdict) => ({
      by: agentName(verdict.agent),
      at: verdict.at,
      url: verdict.url,
      primary: !verdict.opinion,
      event: verdict.event,
      opinion: verdict.opinion,
      withheld: verdict.withheld,
      dismissed: verdict.dismissed ?? false,
      replaced: !standing.includes(verdict),
      summary: verdict.summary,
      findings: verdict.findings.map(trace),
      assessments: verdict.assessments,
    }));
    return { round: number, sha, reviews };
  });
}
