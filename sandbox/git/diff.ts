import type { Git } from "./git.ts";
import { mergeBase } from "./history.ts";

export type FileChange = {
  path: string;
  previousPath?: string;
  status: "added" | "removed" | "modified" | "renamed" | "changed";
  sha: string;
  additions: number;
  deletions: number;
  patch?: string;
};

export type DiffLine = { left?: number; right?: number; position: number; hunk: string };

const statuses: Record<string, FileChange["status"]> = { A: "added", D: "removed", R: "renamed", T: "changed" };
const largestPatch = { bytes: 500_000, lines: 3000 };

async function rawDiff(git: Git, base: string | undefined, head: string): Promise<{ records: string[]; text: string }> {
  const from = (base && mergeBase(git, base, head)) ?? git.objects.writeTree([]);
  const output = (await git.ask("diff-tree", "-r", "-M", "-z", "--raw", "-p", from, head)).stdout.toString();
  const end = output.indexOf("\0\0");
  return end < 0
    ? { records: [], text: "" }
    : { records: output.slice(0, end).split("\0"), text: output.slice(end + 2) };
}

/** `git diff base...head` */
export const diffText = async (git: Git, base: string | undefined, head: string): Promise<string> =>
  (await rawDiff(git, base, head)).text;

export async function changedFiles(git: Git, base: string | undefined, head: string): Promise<FileChange[]> {
  const { records, text } = await rawDiff(git, base, head);
  const fields = records.values();
  const sections = text.split(/(?<=\n)(?=diff --git )/).values();
  const next = (values: Iterator<string, undefined>): string => values.next().value ?? "";
  const files: FileChange[] = [];

  for (const record of fields) {
    const [, , before = "", after = "", letter = ""] = record.split(" ");
    const status = statuses[letter.charAt(0)] ?? "modified";
    const previousPath = status === "renamed" ? next(fields) : undefined;
    // Git prints a change of type as a deletion and an addition.
    const parts = status === "changed" ? [next(sections), next(sections)] : [next(sections)];
    const patch = parts
      .map((part) => /\n(@@ .*\n)$/s.exec(part)?.[1] ?? "")
      .join("")
      .slice(0, -1);
    const lines = patch.split("\n");
    const isShown = patch && patch.length <= largestPatch.bytes && lines.length <= largestPatch.lines;

    files.push({
      path: next(fields),
      previousPath,
      status,
      sha: status === "removed" ? before : after,
      additions: lines.filter((line) => line.startsWith("+")).length,
      deletions: lines.filter((line) => line.startsWith("-")).length,
      patch: isShown ? patch : undefined,
    });
  }
  return files;
}

export function totals(files: FileChange[]): { additions: number; deletions: number } {
  const sum = (key: "additions" | "deletions"): number => files.reduce((total, file) => total + file[key], 0);
  return { additions: sum("additions"), deletions: sum("deletions") };
}

/** The lines of a patch that can take a comment. */
export function diffLines(patch: string): DiffLine[] {
  const lines: DiffLine[] = [];
  let [left, right, hunk] = [0, 0, ""];

  for (const [position, text] of patch.split("\n").entries()) {
    const header = /^@@ -(\d+)\S* \+(\d+)/.exec(text);
    hunk = header ? text : `${hunk}\n${text}`;

    if (header) [left, right] = [Number(header[1]), Number(header[2])];
    else if (text.startsWith("+")) lines.push({ right: right++, position, hunk });
    else if (text.startsWith("-")) lines.push({ left: left++, position, hunk });
    else if (text.startsWith(" ")) lines.push({ left: left++, right: right++, position, hunk });
  }
  return lines;
}
