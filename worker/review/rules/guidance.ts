import { checklists, skillNames } from "./checklists.ts";

export const SKILLS_FOLDER = ".github/pullwire/skills";

/** Where coding agents are given a repository's ways, the most general first. */
export const CONTEXT_FILES = [
  "AGENTS.md",
  "CLAUDE.md",
  "REVIEW.md",
  ".claude/CLAUDE.md",
  "GEMINI.md",
  ".github/copilot-instructions.md",
  ".cursorrules",
  ".windsurfrules",
  ".clinerules",
  "CONTRIBUTING.md",
];
export const CONTEXT_FOLDERS = [".claude/rules", ".cursor/rules", ".github/instructions"];

const CONTEXT_LIMIT = { files: 10, bytes: 64_000 };
const SKILL_LIMIT = { files: 50, bytes: 16_000 };
const SKILL_FILE = /\/(?<name>\w[\w .-]{0,49})\.md$/i;

export interface TextFile {
  path: string;
  /** Absent where GitHub does not give the file as text. */
  text?: string;
}

export interface Excerpt {
  path: string;
  text: string;
  truncated?: boolean;
}

/** What the default branch tells reviewers. */
export interface RepoGuidance {
  context: Excerpt[];
  skills: (Excerpt & { name: string })[];
  /** The files that are in neither list, each with the cause. */
  leftOut: string[];
}

export const noGuidance: RepoGuidance = { context: [], skills: [], leftOut: [] };

function excerpt(path: string, text: string, bytes: number): Excerpt {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(bytes));

  return { path, text: text.slice(0, read), truncated: read < text.length || undefined };
}

export function guidanceOf(contextFiles: TextFile[], skillFiles: TextFile[]): RepoGuidance {
  const guidance: RepoGuidance = { context: [], skills: [], leftOut: [] };
  const notText = (path: string): string => `${path}: not UTF-8 text`;
  let room = CONTEXT_LIMIT.bytes;

  for (const { path, text } of contextFiles) {
    if (text === undefined) guidance.leftOut.push(notText(path));
    else if (guidance.context.length === CONTEXT_LIMIT.files || room <= 0) {
      guidance.leftOut.push(`${path}: past the limit of ${CONTEXT_LIMIT.files} files and 64 KB`);
    } else {
      guidance.context.push(excerpt(path, text, room));
      room -= new TextEncoder().encode(text).length;
    }
  }

  for (const { path, text } of skillFiles) {
    const name = SKILL_FILE.exec(path)?.groups?.name?.toLowerCase();
    if (name === "readme") continue;

    if (!name) guidance.leftOut.push(`${path}: a checklist is <name>.md, with a name that can be a label`);
    else if (text === undefined) guidance.leftOut.push(notText(path));
    else if (guidance.skills.length === SKILL_LIMIT.files) {
      guidance.leftOut.push(`${path}: past the limit of ${SKILL_LIMIT.files} checklists`);
    } else guidance.skills.push({ ...excerpt(path, text, SKILL_LIMIT.bytes), name });
  }

  return { ...guidance, leftOut: guidance.leftOut.slice(0, 50) };
}

/** The subjects that a review can be asked to cover. Each has a label of its name. */
export function skillsOf({ skills }: RepoGuidance): string[] {
  return [...skillNames, ...skills.map(({ name }) => name).filter((name) => !checklists.has(name))];
}

/** The repository's checklist of each name, or else ours. */
export function checklistsFor({ skills }: RepoGuidance, names: string[]): { name: string; text: string }[] {
  return names.flatMap((name) => {
    const own = skills.find((skill) => skill.name === name);
    const text = own
      ? own.text + (own.truncated ? `\n[Cut short: the rest is in ${own.path}]` : "")
      : checklists.get(name);

    return text ? { name, text } : [];
  });
}
