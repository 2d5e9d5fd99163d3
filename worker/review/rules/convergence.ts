import type { Reason } from "../../core/reason.ts";
import { quote } from "../../core/text.ts";
import { type Finding, isAcceptedRisk, isOpen, type StatedFinding } from "./finding.ts";
import type { ReviewRecords } from "./records.ts";
import { everBlocked, gravest, ledgerOf, type Mode } from "./rounds.ts";

const MAX_FINDINGS = 20;

interface Past {
  mode: Mode;
  earlier?: Finding;
  blockedBefore: boolean;
}

type Rule = (finding: Finding, past: Past) => Reason | undefined;

const mayBlock: Rule = (finding) => {
  const { blocking, confidence, severity, scope, status } = finding;
  const flaws = [
    confidence !== "confirmed" && `its confidence is ${confidence}`,
    severity === "low" && "its severity is low",
    scope !== "introduced" && scope !== "regression" && `its scope is ${scope}`,
    !isOpen(finding) && `its status is ${status}`,
  ].filter(Boolean);
  if (!blocking || flaws.length === 0) return undefined;

  const bar = "Only a confirmed, unresolved finding of medium or worse, which this pull request caused, may block.";
  return { code: "cannot-block", detail: `cannot block: ${flaws.join(", and ")}. ${bar}` };
};

const noLateNitpick: Rule = ({ blocking, severity }, { mode, blockedBefore }) => {
  if (mode !== "convergence" || !blocking || blockedBefore || severity !== "medium") return undefined;

  return { code: "late-blocker", detail: "is a new blocker in convergence, so it must be high or critical." };
};

const reopenedForCause: Rule = (finding, { earlier }) => {
  const reopens = earlier && isAcceptedRisk(earlier) && isOpen(finding) && !isAcceptedRisk(finding);
  if (!reopens || finding.reopenedBecause) return undefined;

  return { code: "reopened-risk", detail: "was an accepted risk. Say what has changed in reopenedBecause." };
};

const rules = [mayBlock, noLateNitpick, reopenedForCause];

/** Fills in what a reviewer left out, from what was last said of the same finding. */
function whole(stated: StatedFinding, earlier: Finding | undefined): Finding | Reason {
  const { reopenedBecause: _, ...inherited }: Partial<Finding> = earlier ?? {};
  const merged = { ...inherited, ...stated };
  const { title, severity, confidence, scope } = merged;

  if (earlier && !stated.status) return { code: "status-missing", detail: "was raised before, and needs a status." };
  if (!title || !severity || !confidence || !scope) {
    return { code: "incomplete-finding", detail: "is new, and needs a title, severity, confidence and scope." };
  }

  const { status = "open" } = stated;
  const blocking = stated.blocking ?? (isOpen({ status }) && earlier?.blocking === true);
  return { ...merged, title, severity, confidence, scope, status, blocking };
}

/** The findings of one review, and everything that is wrong with them. `owed` are those that need a status. */
export function checkFindings(
  records: ReviewRecords,
  mode: Mode,
  owed: string[],
  stated: StatedFinding[],
): { findings: Finding[]; problems: Reason[] } {
  const ledger = ledgerOf(records);
  const findings: Finding[] = [];
  const problems: Reason[] = [];
  const complain = (id: string, { code, detail }: Reason): void => {
    problems.push({ code, detail: `Finding ${quote(id)} ${detail}` });
  };

  for (const [id, alike] of Map.groupBy(stated, (finding) => finding.id)) {
    if (alike.length > 1) complain(id, { code: "duplicate-finding", detail: "is given more than once." });
  }

  for (const given of stated) {
    const earlier = gravest(ledger.get(given.id))?.finding;
    const isRaisedAnew = given.title !== undefined && !owed.includes(given.id);
    const finding = whole(isRaisedAnew ? { status: "open", ...given } : given, isRaisedAnew ? undefined : earlier);
    if ("code" in finding) {
      complain(given.id, finding);
      continue;
    }

    const past = { mode, earlier, blockedBefore: everBlocked(records, given.id) };
    for (const problem of rules.flatMap((rule) => rule(finding, past) ?? [])) complain(given.id, problem);
    findings.push(finding);
  }

  for (const id of owed.filter((id) => !stated.some((finding) => finding.id === id))) {
    complain(id, { code: "status-missing", detail: "is still open. Give it a status in findings." });
  }

  const added = stated.filter(({ id }) => !owed.includes(id)).length;
  if (added > MAX_FINDINGS) {
    const detail = `A review raises ${MAX_FINDINGS} findings at most, and this has ${added}. Keep the gravest.`;
    problems.push({ code: "too-many-findings", detail });
  }

  return { findings, problems };
}
