import { count, quote } from "../../core/text.ts";
import type { QueueView } from "../../merge/rules/index.ts";
import { type Finding, fail, ok, warn } from "./finding.ts";

const CHECK = "merge queue";

function checkQueue({ repo, base, members, paused, problem }: QueueView): Finding[] {
  const subject = `that of ${quote(base)}, with ${count(members.length, "pull request")} waiting,`;
  const findings: Finding[] = [];

  if (paused) {
    const fix = `A maintainer resumes it on the Queue page, or with \`pullwire queue resume ${repo}\`.`;
    findings.push(warn(CHECK, `${subject} was paused by ${paused.by} at ${paused.at}`, fix));
  }
  if (problem) findings.push(fail(CHECK, `${subject} is stuck: ${problem.detail}`, `${problem.cure}.`));

  return findings;
}

export function checkQueues(queues: QueueView[]): Finding[] {
  const findings = queues.flatMap(checkQueue);

  return findings.length > 0 ? findings : [ok(CHECK, "none is paused or stuck")];
}
