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
  return Lockfile.parse(parse(text)).package.map(({ name, version, source, dependencies }) => ({
    name,
    version,
    source: source ?? `path ${name}`,
    declares: source ? undefined : dependencies.map((dependency) => dependency.replace(/ .*/, "")),
  }));
}

export const cargo: Ecosystem = {
  name: "rust",
  versioning: semanticVersioning,
  canonical: (name) => name,
  manifests: [{ path: /(?:^|\/)Cargo\.toml$/, read: (text) => statementsOf(parse(text), [dependencies]) }],
  lockfiles: [{ path: /(?:^|\/)Cargo\.lock$/, read: readLockfile }],
};
