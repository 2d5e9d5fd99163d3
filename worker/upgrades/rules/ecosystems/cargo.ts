import { parse } from "smol-toml";
import { z } from "zod";
import { type Section, statementsOf, versionOrTable } from "../document.ts";
import type { Ecosystem, Locked } from "../ecosystem.ts";
import { semanticVersioning } from "../versioning.ts";

const TABLES = ["dependencies", "dev-dependencies", "build-dependencies"];

const Renamed = z.object({ package: z.string() });

const dependencies: Section = {
  at: ["workspace.dependencies.*", ...TABLES.flatMap((table) => [`${table}.*`, `target.*.${table}.*`])],
  read: (value, key) => versionOrTable(value, Renamed.safeParse(value).data?.package ?? key),
};

const Lockfile = z.object({
  package: z.array(
    z.object({
      name: z.string(),
      version: z.string(),
      source: z.string().optional(),
      dependencies: z.array(z.string()).default([]),
    }),
  ),
});

/** A package without a source is in the repository. It lists a dependency as `name` or `name version`. */
function readLockfile(text: string): Locked[] {
  const packages = Lockfile.parse(parse(text)).package;
  const members = packages.filter(({ source }) => !source);
  const byName = Map.groupBy(packages, ({ name }) => name);

  const listed = packages.map(({ name, version, source, dependencies }) => ({
    name,
    version,
    source: source ?? `path ${name}`,
    declares: source ? undefined : dependencies.map((dependency) => dependency.replace(/ .*/, "")),
  }));
  const uses = members.flatMap((member) =>
    member.dependencies.flatMap((dependency): Locked[] => {
      const [name = "", version] = dependency.split(" ");
      const used = byName.get(name)?.find((found) => version === undefined || found.version === version);

      return used?.source ? [{ name, version: used.version, source: used.source, use: member.name }] : [];
    }),
  );

  return [...listed, ...uses];
}

export const cargo: Ecosystem = {
  name: "rust",
  versioning: semanticVersioning,
  canonical: (name) => name,
  manifests: [{ path: /(?:^|\/)Cargo\.toml$/, read: (text) => statementsOf(parse(text), [dependencies]) }],
  lockfiles: [{ path: /(?:^|\/)Cargo\.lock$/, read: readLockfile }],
};
