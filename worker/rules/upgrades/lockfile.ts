import type { Reason } from "../reason.ts";
import { quote, quoteAll } from "../text.ts";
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
  const strays = after.filter(({ name, source }) => !(own.get(ecosystem.canonical(name)) ?? known).has(source));
  if (strays.length === 0) return [];

  const names = quoteAll(strays.map(({ name }) => name));

  return [{ code: "new-source", detail: `${quote(path)} adds a host, git source, alias or local path for ${names}` }];
}

/** A lockfile may hold several versions of a package. A new one must be an eligible step from one of them. */
function arrivalRefusals(change: Change, earlier: ReadonlySet<string>, { versioning }: Ecosystem): Reason[] {
  let refusals: Reason[] = [];

  for (const from of earlier) {
    refusals = stepRefusals({ ...change, from }, versioning);
    if (refusals.length === 0) break;
  }

  return refusals;
}

/** `inManifests` names the packages that the changed manifests ask for. The lockfile speaks for the other manifests. */
export function judgeLockfile(lockfile: Revision<Locked>, inManifests: readonly string[]): Upgrade {
  const { ecosystem } = lockfile;
  const inLockfile = lockfile.before.flatMap(({ declares = [] }) => declares);
  const declared = new Set([...inManifests, ...inLockfile].map(ecosystem.canonical));
  const before = byPackage(lockfile.before, "version", ecosystem);
  const changes: Change[] = [];
  const reasons = sourceRefusals(lockfile);

  for (const [name, versions] of byPackage(lockfile.after, "version", ecosystem)) {
    const earlier = before.get(name) ?? new Set<string>();
    const gained = [...versions.difference(earlier)];
    const lost = [...earlier.difference(versions)];
    if (gained.length === 0) continue;

    const change = { ecosystem: ecosystem.name, name, from: lost.join(", "), to: gained.join(", ") };
    changes.push({ ...change, locked: [...versions] });

    // Under an open range such as `>=1.2`, the real step shows only here.
    if (declared.has(name) && lost.length > 0) {
      reasons.push(...gained.flatMap((to) => arrivalRefusals({ ...change, to }, earlier, ecosystem)));
    }
  }

  return { changes, reasons };
}
