import type { Reason } from "../../core/reason.ts";
import { quote } from "../../core/text.ts";
import type { Change, Version, Versioning } from "./ecosystem.ts";
import { type Bound, parseRange } from "./versioning.ts";

const PROBLEMS = {
  major: "is a major step",
  "zero-minor": "is a minor step of a 0.x package, which may break",
  downgrade: "is a downgrade",
  "pre-release": "involves a pre-release",
  "changed-source": "changes where the package comes from",
  "unknown-step": "is not a plain step from one version to a later one",
};

/** npm takes `1.2.4+a.tgz` for a file's name. */
const ARCHIVE = /\.(?:tgz|tar|tar\.gz)\s*$/i;

type Problem = keyof typeof PROBLEMS;

function isMajor(from: Version, to: Version): boolean {
  return from.epoch !== to.epoch || from.release[0] !== to.release[0];
}

function zeroMinor(from: Version, to: Version): Problem | undefined {
  const [major, minor = 0] = from.release;
  const [, nextMinor = 0] = to.release;

  return major === 0 && minor !== nextMinor ? "zero-minor" : undefined;
}

/** Raising `<2.0` to `<2.1` looks minor, but lets 2.0 in. */
function liftedCeiling({ release }: Version): Problem | undefined {
  const lastPart = release.findLastIndex((part) => part !== 0);
  if (lastPart === 0) return "major";

  return lastPart === 1 && release[0] === 0 ? "zero-minor" : undefined;
}

function boundProblem(from: Bound, to: string, versioning: Versioning): Problem | undefined {
  const before = versioning.parse(from.version);
  const after = versioning.parse(to);
  if (!before || !after || from.operator === "!=") return "unknown-step";

  const order = versioning.compare(from.version, to);
  if (order > 0) return "downgrade";
  if (isMajor(before, after)) return "major";
  if (before.prerelease || after.prerelease) return "pre-release";
  if (order === 0 || before.variant !== after.variant) return "unknown-step";

  return zeroMinor(before, after) ?? (from.operator === "<" ? liftedCeiling(before) : undefined);
}

/** Such a change is never shown, since a source can be a URL with a token in it. */
export function namesSource({ from, to }: Change): boolean {
  return /[:/]/.test(from + to) || ARCHIVE.test(to);
}

function problemOf(change: Change, versioning: Versioning): Problem | undefined {
  if (namesSource(change)) return "changed-source";

  const before = parseRange(change.from, versioning);
  const after = parseRange(change.to, versioning);
  if (!before || !after || before.shape !== after.shape) return "unknown-step";

  const moves = before.bounds
    .map((bound, index) => ({ bound, next: after.bounds[index]?.version ?? "" }))
    .filter(({ bound, next }) => bound.version !== next);
  if (moves.length === 0) return "unknown-step";

  return moves.map(({ bound, next }) => boundProblem(bound, next, versioning)).find(Boolean);
}

/** Nothing for a patch or minor step, and otherwise why this one needs a person. */
export function stepRefusals(change: Change, versioning: Versioning): Reason[] {
  const code = problemOf(change, versioning);
  if (!code) return [];

  const step = code === "changed-source" ? "" : ` from ${quote(change.from)} to ${quote(change.to)}`;

  return [{ code, detail: `${quote(change.name)}${step} ${PROBLEMS[code]}` }];
}
