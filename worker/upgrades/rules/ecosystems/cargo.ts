import { parse } from "smol-toml";
import { z } from "zod";
import { asTool, type Section, statementsOf, versionOrTable } from "../document.ts";
import type { Ecosystem, Locked } from "../ecosystem.ts";
import { semanticVersioning } from "../versioning.ts";

const Renamed = z.object({ package: z.string() });

function section(...tables: string[]): Section {
  return {
    at: tables.flatMap((table) => [`${table}.*`, `target.*.${table}.*`, `workspace.${table}.*`]),
    read: (value, key) => versionOrTable(value, Renamed.safeParse(value).data?.package ?? key),
  };
}

const sections = [section("dependencies", "build-dependencies"), asTool(section("dev-dependencies"))];

const Lockfile = z.object({
  package: z.array(
    z.object({
      name: z.string(),
      version: z.string(),
      source: z.string().optional(),
      checksum: z.string().optional(),
      dependencies: z.array(z.string()).default([]),
    }),
  ),
});

/** A package without a source is in the repository. It lists a dependency as `name` or `name version`. */
function readLockfile(text: string): Locked[] {
  const packages = Lockfile.parse(parse(text)).package;
  const byName = Map.groupBy(packages, ({ name }) => name);

  return packages.flatMap(({ name, version, source, checksum, dependencies }): Locked[] => {
    const used = dependencies.flatMap((dependency) => {
      const [wanted = "", at] = dependency.split(" ");
      return byName.get(wanted)?.find((found) => at === undefined || found.version === at) ?? [];
    });
    if (source) return [{ name, version, source, checksums: [checksum], needs: used }];

    const declares = dependencies.map((dependency) => dependency.replace(/ .*/, ""));
    const uses = used.flatMap((found) =>
      found.source ? { name: found.name, version: found.version, source: found.source, use: name } : [],
    );
    return [{ name, version, source: `path ${name}`, declares }, ...uses];
  });
}

export const cargo: Ecosystem = {
  name: "cargo",
  alertName: "rust",
  versioning: semanticVersioning,
  canonical: (name) => name,
  manifests: [{ path: /(?:^|\/)Cargo\.toml$/, read: (text) => statementsOf(parse(text), sections) }],
  lockfiles: [{ path: /(?:^|\/)Cargo\.lock$/, read: readLockfile }],
};
