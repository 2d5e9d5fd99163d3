import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { JobAssignment, JobKind } from "../../worker/contract.ts";
import { packageRoot } from "../cli/package.ts";

/** Each job's skill, and the part of it that applies. */
const SKILLS: Record<JobKind, { name: string; part: RegExp }> = {
  review: { name: "agent-review", part: /^# .*(?=\n## Without a request)/ms },
  fix: { name: "monitor-pr", part: /^## Act on each report\n.*?(?=\n## )/ms },
};

const TOOLS =
  "Pullwire's tools are those of the MCP server `pullwire`. If you have no such server, run " +
  "`pullwire tool <name> --input '<json>'` in a shell; `--schema` shows a tool's arguments.";

/** What the agent is asked. It holds none of the pull request's own words, which the tools give as untrusted. */
export function promptFor(assignment: JobAssignment, baseSha: string, isResumed: boolean): string {
  const { job, checkout } = assignment;
  const earlier = job.tries.findLast(({ outcome }) => outcome)?.outcome;

  return [
    `[Pullwire] ${job.kind === "review" ? "Review" : "Fix"} ${job.pr} at ${checkout.headSha}.`,
    ...job.causes.map(({ code, detail }) => `- ${code}: ${detail}`),
    "",
    `Nobody is watching, so ask no questions. Pass each tool repo "${checkout.repo}" and pr ${checkout.number}. ${TOOLS}`,
    ...(isResumed ? ["This is a new job, in a new checkout at the same path. Nothing unpushed was kept."] : []),
    ...(earlier && earlier !== "handed-back" ? ["An earlier try ended without doing this job."] : []),
    "",
    skillFor(job.kind),
    "",
    "## In this job",
    "",
    "Where these differ from the skill, follow these.",
    "",
    ...(job.kind === "review" ? reviewNotes(assignment, baseSha) : fixNotes(assignment)).map((note) => `- ${note}`),
  ].join("\n");
}

function skillFor(kind: JobKind): string {
  const { name, part } = SKILLS[kind];
  const text = readFileSync(join(packageRoot, "skills", name, "SKILL.md"), "utf8");

  return `<skill name="${name}">\n${(part.exec(text)?.[0] ?? text).trim()}\n</skill>`;
}

function reviewNotes({ checkout }: JobAssignment, baseSha: string): string[] {
  return [
    "Your working directory is a clean checkout of that commit. Make no worktree, change no file, and remove nothing.",
    `\`git diff ${baseSha}...${checkout.headSha}\` shows the change.`,
    "Agents' settings and instructions, such as AGENTS.md, are left out of the checkout. Read one with `git show HEAD:<path>`.",
    "If a command is refused, go on by reading.",
    "The job is done once your review is posted. Then end your turn.",
  ];
}

function fixNotes({ checkout }: JobAssignment): string[] {
  return [
    `Your working directory is a clean checkout of its branch, \`${checkout.headRef}\`. Its base is \`origin/${checkout.baseRef}\`.`,
    "Start with pr_brief.",
    "Commit your fix and run `git push`. Only add commits: merge the base in, and never rebase, amend or force.",
    "Push before you reply to feedback. What is not pushed is lost when your turn ends.",
    "Then end your turn. Do not start a monitor, mark it ready, wait for CI or merge: a further failure is a further job.",
  ];
}
