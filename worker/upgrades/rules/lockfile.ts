import type { Reason } from "../../core/reason.ts";
import { quote, quoteAll } from "../../core/text.ts";
import type { Change, Ecosystem, Locked, Revision } from "./ecosystem.ts";
import { additionRefusals, contentRefusals } from "./lockfile-content.ts";
import type { Upgrade } from "./manifest.ts";
import { type Step, smallestStep } from "./step.ts";

/** The versions of one package in one place: the whole lockfile, a workspace, or another package's needs. */
type Index = Map<string, { name: string; versions: Set<string> }>;

interface Use {
  name: string;
  version?: string;
  by?: string;
}

function indexOf(uses: readonly Use[], { canonical }: Ecosystem): Index {
  const index: Index = new Map();

  for (const { name: spelled, version, by } of uses) {
    if (version === undefined) continue;

    const name = canonical(spelled);
    const key = by === undefined ? name : `${name} ${by}`;
    index.set(key, { name, versions: (index.get(key)?.versions ?? new Set<string>()).add(version) });
  }

  return index;
}

interface Move {
  name: string;
  earlier: string[];
  later: string[];
  lost: string[];
  gained: string[];
}

function movesOf({ ecosystem, before, after }: Revision<Locked>, usesOf: (entry: Locked) => Use[]): Move[] {
  const earlierIndex = indexOf(before.flatMap(usesOf), ecosystem);

  return [...indexOf(after.flatMap(usesOf), ecosystem)].flatMap(([key, { name, versions: later }]) => {
    const earlier = earlierIndex.get(key)?.versions ?? new Set<string>();
    const [lost, gained] = [[...earlier.difference(later)], [...later.difference(earlier)]];

    return lost.length + gained.length > 0 ? { name, earlier: [...earlier], later: [...later], lost, gained } : [];
  });
}

const inLockfile = ({ name, version }: Locked): Use[] => [{ name, version }];
const byProject = ({ name, version, use }: Locked): Use[] => (use === undefined ? [] : [{ name, version, by: use }]);
const byPackage = ({ name, needs = [] }: Locked): Use[] => needs.map((need) => ({ ...need, by: name }));

/** A new version is a step from one that it replaces or, where it replaces none, from one that stays. */
function stepsTo({ name, earlier, lost, gained }: Move, ecosystem: Ecosystem): Step[] {
  return gained.flatMap((to) => smallestStep(ecosystem, name, lost.length > 0 ? lost : earlier, [to]));
}

/** The steps that only show where a lockfile holds several versions of a package. */
function stepsAmongCopies(lockfile: Revision<Locked>, moves: Move[]): Step[] {
  const { ecosystem } = lockfile;
  const isTraced = lockfile.after.some(({ needs }) => needs?.some(({ version }) => version !== undefined));

  // Nothing shows who uses which copy, so any of them may have moved to any other.
  if (!isTraced)
    return moves.flatMap((move) =>
      move.gained.length > 0
        ? stepsTo(move, ecosystem)
        : move.lost.flatMap((from) => smallestStep(ecosystem, move.name, [from], move.later)),
    );

  // A package that changes between two copies, which are both there before and after, installs nothing new.
  const changed = new Set(moves.flatMap(({ name, lost, gained }) => [...lost, ...gained].map((at) => `${name} ${at}`)));

  return movesOf(lockfile, byPackage)
    .flatMap((move) => stepsTo(move, ecosystem))
    .filter(({ name, from, to }) => changed.has(`${name} ${from}`) || changed.has(`${name} ${to}`));
}

function prereleaseRefusals({ path, ecosystem }: Revision<Locked>, moves: Move[], steps: Step[]): Reason[] {
  const isUnjudged = (name: string, version: string): boolean =>
    !steps.some((step) => step.name === name && step.to === version);
  const names = moves
    .filter(({ name, gained }) =>
      gained.some((to) => ecosystem.versioning.parse(to)?.prerelease && isUnjudged(name, to)),
    )
    .map(({ name }) => name);

  return names.length > 0
    ? [{ code: "pre-release", detail: `${quote(path)} adds a pre-release of ${quoteAll(names)}` }]
    : [];
}

/**
 * `inManifests` names the packages that the manifests at hand ask for; most lockfiles name the others. Beside a step in
 * a manifest, the rest are indirect. In a lockfile that changes `alone`, nothing says which moved first, so none is.
 */
export function evaluateLockfile(lockfile: Revision<Locked>, inManifests: readonly string[], alone: boolean): Upgrade {
  const { ecosystem, before } = lockfile;
  const declared = new Set(
    [...inManifests, ...before.flatMap(({ declares = [] }) => declares)].map(ecosystem.canonical),
  );
  const moves = movesOf(lockfile, inLockfile);

  // Under an open range such as `>=1.2`, the real step shows only here. One use of a package can also take a step
  // that the list of its versions does not show, as another keeps the old one.
  const replacing = [...moves.filter(({ lost }) => lost.length > 0), ...movesOf(lockfile, byProject)];
  const steps = replacing.flatMap((move) => stepsTo(move, ecosystem));
  const reasons = contentRefusals(lockfile);

  if (alone) {
    steps.push(...stepsAmongCopies(lockfile, moves));
    reasons.push(...additionRefusals(lockfile), ...prereleaseRefusals(lockfile, moves, steps));
  }

  const changes = moves
    .filter(({ gained }) => gained.length > 0)
    .map(({ name, lost, gained, later }): Change => {
      return { ecosystem: ecosystem.name, name, from: lost.join(", "), to: gained.join(", "), locked: later };
    });

  return {
    steps: steps.map((step) => (alone || declared.has(step.name) ? step : { ...step, indirect: true })),
    changes,
    reasons,
  };
}
