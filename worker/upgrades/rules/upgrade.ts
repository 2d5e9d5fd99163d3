import { botName, dependencyBot } from "../../core/bots.ts";
import { type ChangedFile, lacksMode } from "../../core/changed-file.ts";
import { given, type Reason } from "../../core/reason.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import { quote, quoteAll, sameName } from "../../core/text.ts";
import type { SizeLimits } from "../../merge/rules/index.ts";
import type { Change, Ecosystem, Format } from "./ecosystem.ts";
import { ecosystems, isDependencyFile } from "./ecosystems/index.ts";
import { evaluateLockfile } from "./lockfile.ts";
import { evaluateManifest, type Revision, type Upgrade } from "./manifest.ts";

/** A changed file with its text at the merge base and at head. Text is absent when it is binary or unreadable. */
export type UpgradeFile = ChangedFile & { before?: string; after?: string };

/** A manifest that the pull request leaves alone. */
interface UnchangedManifest {
  path: string;
  text?: string;
}

interface UpgradeEvaluation extends Upgrade {
  /** The lockfiles whose steps can be checked in full only beside the unchanged manifests that they serve. */
  undecided: string[];
}

const REGULAR_FILE = /^100(?:644|755)$/;

function fileRefusal(file: UpgradeFile): Reason | undefined {
  const path = quote(file.path);

  if (file.status !== "modified") {
    return { code: "not-an-edit", detail: `${path} is ${file.status}; an upgrade only edits files in place` };
  }
  if (lacksMode(file)) return { code: "unreadable", detail: `could not read the file mode of ${path}` };
  if (file.mode !== file.previousMode || !REGULAR_FILE.test(file.mode ?? "")) {
    return { code: "file-mode", detail: `${path} changes mode or is not a regular file` };
  }

  return undefined;
}

function read<Item>(
  files: readonly Pick<UpgradeFile, "path" | "before" | "after">[],
  ecosystem: Ecosystem,
  formats: readonly Format<Item>[],
): { revisions: Revision<Item>[]; reasons: Reason[] } {
  const revisions: Revision<Item>[] = [];
  const reasons: Reason[] = [];

  for (const { path, before, after } of files) {
    const format = formats.find((candidate) => candidate.path.test(path));
    if (!format) continue;

    if (before === undefined || after === undefined) {
      reasons.push({ code: "unreadable", detail: `could not read ${quote(path)} as text` });
      continue;
    }

    const parse = (text: string): Item[] => format.read(text.replace(/^\uFEFF/, ""));
    try {
      revisions.push({ path, ecosystem, before: parse(before), after: parse(after) });
    } catch {
      reasons.push({ code: "unreadable", detail: `${quote(path)} is malformed, or in a format that we cannot check` });
    }
  }

  return { revisions, reasons };
}

/** Joins each manifest's change with what the lockfiles say of that package. The rest are indirect. */
function combine(declared: readonly Change[], locked: readonly Change[], ecosystem: Ecosystem): Change[] {
  const lockedByName = Map.groupBy(locked, ({ name }) => name);
  const declaredNames = new Set(declared.map(({ name }) => ecosystem.canonical(name)));

  const direct = declared.map((change) => {
    const versions = lockedByName.get(ecosystem.canonical(change.name))?.flatMap((move) => move.locked ?? []);

    return versions ? { ...change, locked: versions } : change;
  });
  const indirect = locked.filter(({ name }) => !declaredNames.has(name));

  return [...direct, ...indirect.map((change): Change => ({ ...change, indirect: true }))];
}

/** A lockfile serves the manifests of its ecosystem beside it and, in a workspace, those below it. */
export function serves(lockfile: string, path: string): boolean {
  const ecosystem = ecosystems.find(({ lockfiles }) => lockfiles.some((format) => format.path.test(lockfile)));
  const folder = lockfile.slice(0, lockfile.lastIndexOf("/") + 1);
  const isManifest = ecosystem?.manifests.some((format) => format.path.test(path)) ?? false;

  return isManifest && path.startsWith(folder) && !path.slice(folder.length).split("/").includes("node_modules");
}

function evaluateEcosystem(
  files: readonly UpgradeFile[],
  unchanged: readonly UnchangedManifest[],
  ecosystem: Ecosystem,
): UpgradeEvaluation {
  const sameOnBothSides = unchanged.map(({ path, text }) => ({ path, before: text, after: text }));
  const manifests = read([...files, ...sameOnBothSides], ecosystem, ecosystem.manifests);
  const lockfiles = read(files, ecosystem, ecosystem.lockfiles);
  const evaluated = manifests.revisions.map((manifest) => ({ ...manifest, ...evaluateManifest(manifest) }));
  const reasons = [...manifests.reasons, ...lockfiles.reasons, ...evaluated.flatMap((manifest) => manifest.reasons)];

  const moves = lockfiles.revisions.map((lockfile) => {
    const served = evaluated.filter(({ path }) => serves(lockfile.path, path));
    const names = served.flatMap(({ after }) => after.flatMap(({ dependency }) => dependency?.name ?? []));

    if (reasons.length === 0 && served.every(({ changes }) => changes.length === 0)) {
      const detail = `${quote(lockfile.path)} changes without a new version in its manifest`;
      reasons.push({ code: "lockfile-only", detail });
    }

    return { path: lockfile.path, ...evaluateLockfile(lockfile, names) };
  });

  const declared = evaluated.flatMap(({ changes }) => changes);
  const locked = moves.flatMap(({ changes }) => changes);

  return {
    changes: combine(declared, locked, ecosystem),
    reasons: [...reasons, ...moves.flatMap((move) => move.reasons)],
    undecided: moves.filter(({ needsManifests }) => needsManifests).map(({ path }) => path),
  };
}

function distinct<Item>(items: readonly Item[]): Item[] {
  return [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];
}

/** Says which packages a pull request moves, and every reason why it is more than a patch or minor upgrade. */
export function evaluateUpgrade(
  files: readonly UpgradeFile[],
  unchanged: readonly UnchangedManifest[] = [],
): UpgradeEvaluation {
  const others = files.map(({ path }) => path).filter((path) => !isDependencyFile(path));
  const dependencyFiles = files.filter(({ path }) => isDependencyFile(path));
  const edits = dependencyFiles.filter((file) => !fileRefusal(file));

  const upgrades = ecosystems.map((ecosystem) => evaluateEcosystem(edits, unchanged, ecosystem));
  const changes = distinct(upgrades.flatMap((upgrade) => upgrade.changes));
  const reasons = distinct([
    ...dependencyFiles.flatMap((file) => fileRefusal(file) ?? []),
    ...upgrades.flatMap((upgrade) => upgrade.reasons),
  ]);

  if (others.length > 0) {
    reasons.unshift({ code: "other-files", detail: `not a manifest or lockfile that we know: ${quoteAll(others)}` });
  }
  if (reasons.length === 0 && changes.length === 0) {
    reasons.push({ code: "no-upgrade", detail: "no dependency changes version" });
  }

  return { changes, reasons, undecided: upgrades.flatMap((upgrade) => upgrade.undecided) };
}

export const UPGRADE_CAPS: SizeLimits = { maxFiles: 10, maxLines: 4000 };

/** A commit's author is whatever its pusher wrote, so only GitHub's signature shows that it is the bot's. */
export function authorRefusals(pull: Snapshot, allowlist?: readonly string[]): Reason[] {
  const bot = dependencyBot(pull.author);
  if (!bot) return [{ code: "not-a-dependency-bot", detail: `${pull.author.login} is not Dependabot or Renovate` }];

  const foreign = pull.commits.some(
    ({ authorLogin = "", signedByGitHub }) => !signedByGitHub || !sameName(authorLogin, pull.author.login),
  );

  return given([
    allowlist?.some((name) => botName(name) === bot) === false && {
      code: "bot-not-allowed",
      detail: `${pull.author.login} is not in botAllowlist`,
    },
    (foreign || pull.commits.length === 0 || pull.truncated.includes("commits")) && {
      code: "foreign-commit",
      detail: `not every commit is ${pull.author.login}'s and signed by GitHub`,
    },
  ]);
}
