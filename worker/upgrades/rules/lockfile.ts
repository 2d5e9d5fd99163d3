import type { Reason } from "../../core/reason.ts";
import { quote, quoteAll } from "../../core/text.ts";
import type { Change, Ecosystem, Locked } from "./ecosystem.ts";
import type { Revision, Upgrade } from "./manifest.ts";
import { stepRefusals } from "./step.ts";

type Index = Map<string, Set<string>>;

function byPackage(entries: readonly Locked[], field: "version" | "source", ecosystem: Ecosystem): Index {
  const index: Index = new Map();

  for (const entry of entries) {
    const name = ecosystem.canonical(entry.name);
    const value = entry[field];
    if (value !== undefined) index.set(name, (index.get(name) ?? new Set<string>()).add(value));
  }

  return index;
}

/** A known package must keep its own sources, so a private one cannot move to a public registry that others use. */
function sourceRefusals({ path, ecosystem, before, after }: Revision<Locked>): Reason[] {
  const known = new Set(before.map(({ source }) => source));
  const own = byPackage(before, "source", ecosystem);
  const foreign = after.filter(({ name, source }) => !(own.get(ecosystem.canonical(name)) ?? known).has(source));
  if (foreign.length === 0) return [];

  const names = quoteAll(foreign.map(({ name }) => name));

  return [{ code: "new-source", detail: `${quote(path)} adds a host, git source, alias or local path for ${names}` }];
}

/** A lockfile may hold several versions of a package. A new one must be an eligible step from one of them. */
function newVersionRefusals(change: Change, earlier: ReadonlySet<string>, { versioning }: Ecosystem): Reason[] {
  let refusals: Reason[] = [];

  for (const from of earlier) {
    refusals = stepRefusals({ ...change, from }, versioning);
    if (refusals.length === 0) break;
  }

  return refusals;
}

/** One use of a package can take a step that the list of its versions does not show, as another keeps the old one. */
function useRefusals({ ecosystem, before, after }: Revision<Locked>): [name: string, reasons: Reason[]][] {
  const keyOf = ({ name, use }: Locked): string => `${name} ${use}`;
  const isUse = ({ use, version }: Locked): boolean => use !== undefined && version !== undefined;
  const earlierUses = Map.groupBy(before.filter(isUse), keyOf);

  return after.filter(isUse).map((entry) => {
    const { version: to = "" } = entry;
    const name = ecosystem.canonical(entry.name);
    const earlier = new Set(earlierUses.get(keyOf(entry))?.flatMap(({ version }) => version ?? []));
    const change = { ecosystem: ecosystem.name, name, from: "", to };

    return [name, earlier.has(to) ? [] : newVersionRefusals(change, earlier, ecosystem)];
  });
}

interface LockfileUpgrade extends Upgrade {
  /** Whether it has a step that is refused for a direct dependency, and does not say if that package is one. */
  needsManifests: boolean;
}

/** `inManifests` names the packages that the manifests at hand ask for. Most lockfiles name the others. */
export function evaluateLockfile(lockfile: Revision<Locked>, inManifests: readonly string[]): LockfileUpgrade {
  const { ecosystem } = lockfile;
  const inLockfile = lockfile.before.flatMap(({ declares = [] }) => declares);
  const declared = new Set([...inManifests, ...inLockfile].map(ecosystem.canonical));
  const before = byPackage(lockfile.before, "version", ecosystem);
  const changes: Change[] = [];
  const steps = useRefusals(lockfile);

  for (const [name, versions] of byPackage(lockfile.after, "version", ecosystem)) {
    const earlier = before.get(name) ?? new Set<string>();
    const gained = [...versions.difference(earlier)];
    const lost = [...earlier.difference(versions)];
    if (gained.length === 0) continue;

    const change = { ecosystem: ecosystem.name, name, from: lost.join(", "), to: gained.join(", ") };
    changes.push({ ...change, locked: [...versions] });

    // Under an open range such as `>=1.2`, the real step shows only here.
    if (lost.length > 0)
      steps.push([name, gained.flatMap((to) => newVersionRefusals({ ...change, to }, earlier, ecosystem))]);
  }

  const refused = [...new Map(steps.filter(([, reasons]) => reasons.length > 0))];
  const declaresAll = lockfile.before.some(({ declares, partial }) => declares && !partial);

  return {
    changes,
    reasons: [
      ...sourceRefusals(lockfile),
      ...refused.flatMap(([name, reasons]) => (declared.has(name) ? reasons : [])),
    ],
    needsManifests: !declaresAll && refused.some(([name]) => !declared.has(name)),
  };
}
