import type { Reason } from "../../core/reason.ts";
import type { ReasonCode } from "../../core/reason-codes.ts";
import { quote, quoteAll } from "../../core/text.ts";
import type { Locked, Revision } from "./ecosystem.ts";

function refuseAll(path: string, code: ReasonCode, what: string, entries: readonly Locked[]): Reason[] {
  if (entries.length === 0) return [];

  return [{ code, detail: `${quote(path)} ${what} ${quoteAll(entries.map(({ name }) => name))}` }];
}

/** A known package must keep its own sources, so a private one cannot move to a public registry that others use. */
function withNewSource({ ecosystem, before, after }: Revision<Locked>): Locked[] {
  const known = new Set(before.map(({ source }) => source));
  const own = Map.groupBy(before, ({ name }) => ecosystem.canonical(name));

  return after.filter(
    ({ name, source }) =>
      !(own.get(ecosystem.canonical(name))?.some((entry) => entry.source === source) ?? known.has(source)),
  );
}

/** A release may gain or lose a file, but none of its files is ever replaced, and it never loses them all. */
function withNewChecksum({ before, after }: Revision<Locked>): Locked[] {
  const byRelease = (entries: Locked[]): Map<string, Locked[]> =>
    Map.groupBy(entries, ({ name, version, use }) => `${name} ${version ?? use}`);
  const checksumsOf = (entries: Locked[] = []): Set<string> =>
    new Set(entries.flatMap(({ checksums = [] }) => checksums.filter((checksum) => checksum !== undefined)));
  const earlier = byRelease(before);

  return [...byRelease(after)].flatMap(([release, entries]) => {
    const [old, next] = [checksumsOf(earlier.get(release)), checksumsOf(entries)];

    return old.isSubsetOf(next) || (next.size > 0 && next.isSubsetOf(old)) ? [] : entries;
  });
}

/** What a lockfile changes besides the versions of its packages. */
export function contentRefusals(lockfile: Revision<Locked>): Reason[] {
  const { path } = lockfile;
  const {
    place = [],
    script = [],
    setting = [],
  } = Object.groupBy(withNewSource(lockfile), ({ kind }) => kind ?? "place");

  return [
    ...refuseAll(path, "new-source", "adds a host, git source, alias or local path for", place),
    ...refuseAll(path, "new-script", "adds an install script for", script),
    ...refuseAll(path, "lockfile-changed", "changes its setting", setting),
    ...refuseAll(path, "changed-checksum", "keeps the version and changes the checksum of", withNewChecksum(lockfile)),
  ];
}

/** A package may be new only because one that was there needs it, at first hand or not. The project's word is not enough. */
export function additionRefusals({ path, ecosystem, before, after }: Revision<Locked>): Reason[] {
  const nameOf = ({ name }: { name: string }): string => ecosystem.canonical(name);
  const packages = Map.groupBy(after, nameOf);
  const reached = new Set(before.map(nameOf));

  for (const name of reached) {
    const needs = packages.get(name)?.flatMap(({ needs = [] }) => needs);
    for (const need of needs ?? []) reached.add(nameOf(need));
  }

  const unneeded = after.filter((entry) => entry.version !== undefined && !reached.has(nameOf(entry)));
  return refuseAll(path, "lockfile-changed", "adds what it shows no other package to need:", unneeded);
}
