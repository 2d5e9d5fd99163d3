import type { Evaluation } from "../../core/evaluation.ts";
import { pullName } from "../../core/reference.ts";
import { list, shortSha } from "../../core/text.ts";
import type { Fact, Topic } from "./changes.ts";

const headings: Record<Topic, string> = {
  state: "",
  base: "Cannot land: ",
  commits: "Commits: ",
  failed: "CI failed: ",
  ignored: "Failed, but not blocking: ",
  ci: "CI: ",
  conflict: "Conflict ",
  review: "Reviews: ",
  feedback: "Feedback: ",
  comment: "Bot comments, which need no reply: ",
};

/** The text of a report. It reaches a model as if its user had typed it, so it holds facts and nobody's words. */
export function reportText(evaluation: Evaluation, facts: Fact[], opening?: string): string {
  const byTopic = Map.groupBy<string, Fact>(facts, ({ topic }) => topic);
  const lines = Object.entries(headings).flatMap(([topic, heading]) => {
    const texts = byTopic.get(topic)?.map(({ text }) => text);
    return texts ? [`- ${heading}${list([...new Set(texts)])}`] : [];
  });

  const title = `[PR Monitor] ${pullName(evaluation.pull)} at ${shortSha(evaluation.pull.headSha)}`;
  return [
    opening ? `${title}: ${opening}` : title,
    ...lines,
    readinessLine(evaluation),
    `Next: ${evaluation.next}`,
  ].join("\n");
}

function readinessLine({ pull, staysReady, blockers }: Evaluation): string {
  if (pull.state !== "open") return `It is ${pull.state}, and this monitor has ended.`;

  return staysReady ? "Ready for human review." : `Not ready: ${blockers.map(({ detail }) => detail).join("; ")}.`;
}
