import { parseSyml } from "@yarnpkg/parsers";
import { type ParseError, parse as parseJsonc } from "jsonc-parser";
import { z } from "zod";
import { documentsOf } from "../document.ts";
import type { Locked, Need } from "../ecosystem.ts";
import { installed, packageFor, requested, scriptsOf, splitDescriptor } from "./npm-sources.ts";

const text = z.string().optional();
const table = <Value extends z.ZodType>(value: Value): z.ZodDefault<z.ZodRecord<z.ZodString, Value>> =>
  z.record(z.string(), value).default(() => Object.create(null));

const reference = z.union([z.string(), z.object({ version: z.string() }).transform(({ version }) => version)]);

/** Not a `table`: empty ones for every package would take more memory than the lockfile. */
const specifiers = z.record(z.string(), reference).optional();

const Dependent = z.object({
  dependencies: specifiers,
  devDependencies: specifiers,
  optionalDependencies: specifiers,
  peerDependencies: specifiers,
});

type Dependent = z.infer<typeof Dependent>;
type Request = [name: string, specifier: string];

function needsOf(dependent: Dependent): Request[] {
  const { dependencies, devDependencies, optionalDependencies, peerDependencies } = dependent;

  return [dependencies, devDependencies, optionalDependencies, peerDependencies].flatMap((section) =>
    Object.entries(section ?? {}),
  );
}

function requestsOf(dependent: Dependent, clean = (specifier: string): string => specifier): Locked[] {
  return needsOf(dependent).flatMap(([name, specifier]) => requested(name, clean(specifier)));
}

/** What a package needs. `versionOf` finds the copy that it gets, where the lockfile shows that. */
function resolve(dependent: Dependent, versionOf?: (...request: Request) => string | undefined): Need[] {
  return needsOf(dependent).map((request) => ({ name: packageFor(...request), version: versionOf?.(...request) }));
}

/** One entry for all that the project's own packages ask for. */
function project(needs: Request[], { partial = false } = {}): Locked {
  const declares = needs.map(([name, specifier]) => packageFor(name, specifier));

  return { name: ".", source: "the project", declares, partial: partial || undefined };
}

/** A package at a path such as `web/node_modules/a`, unlike one nested in another package, is there for the project. */
const useAt = (path: string): string | undefined => (path.split("node_modules/").length === 2 ? path : undefined);

/** The last package name in `node_modules/a/node_modules/@scope/b`. */
function lastName(path: string): string {
  const [name = "", parent] = path.split("/").reverse();

  return parent?.startsWith("@") ? `${parent}/${name}` : name;
}

const NestedPackage = z.object({
  version: z.string(),
  resolved: text,
  integrity: text,
  requires: specifiers,
  get dependencies() {
    return z.record(z.string(), NestedPackage).optional();
  },
});

/** Version 1 nests `dependencies`, version 3 lists `packages`, and version 2 has both. */
const PackageLock = z.object({
  lockfileVersion: z.literal([1, 2, 3]),
  packages: table(
    Dependent.extend({
      name: text,
      version: text,
      resolved: text,
      integrity: text,
      hasInstallScript: z.unknown().optional(),
    }),
  ),
  dependencies: table(NestedPackage),
});

function nestedPackages(tree: Record<string, z.infer<typeof NestedPackage>> = {}, isTop = false): Locked[] {
  return Object.entries(tree).flatMap(([key, { version, resolved, integrity, requires = {}, dependencies }]) => {
    const { name, range } = splitDescriptor(version.startsWith("npm:") ? version.slice(4) : `${key}@${version}`);
    const requests = Object.entries(requires).flatMap((request) => requested(...request));
    const details = {
      checksums: [integrity],
      needs: resolve({ dependencies: requires }),
      use: isTop ? key : undefined,
    };

    return [{ ...installed(key, name, range, resolved), ...details }, ...requests, ...nestedPackages(dependencies)];
  });
}

const isWorkspace = (path: string): boolean => !path.includes("node_modules/");

export function readPackageLock(source: string): Locked[] {
  const { lockfileVersion, packages, dependencies } = PackageLock.parse(JSON.parse(source));

  // Node looks in the node_modules of each folder on the way up.
  const nearest = (folder: string, name: string): (typeof packages)[string] | undefined =>
    folder === ""
      ? packages[`node_modules/${name}`]
      : (packages[`${folder}/node_modules/${name}`] ?? nearest(folder.replace(/\/?[^/]*$/, ""), name));

  const listed = Object.entries(packages).flatMap(([path, entry]): Locked[] => {
    if (isWorkspace(path))
      return [{ name: `./${path}`, source: `workspace ${path} ${entry.resolved}` }, ...requestsOf(entry)];

    const key = lastName(path);
    const own = installed(key, entry.name ?? key, entry.version ?? "", entry.resolved);
    const needs = resolve(entry, (name) => nearest(path, name)?.version);
    const scripts = entry.hasInstallScript ? [scriptsOf(own.name)] : [];

    return [{ ...own, checksums: [entry.integrity], needs, use: useAt(path) }, ...scripts, ...requestsOf(entry)];
  });
  const needs = Object.entries(packages).flatMap(([path, entry]) => (isWorkspace(path) ? needsOf(entry) : []));

  return [project(needs, { partial: lockfileVersion === 1 }), ...listed, ...nestedPackages(dependencies, true)];
}

const PnpmLock = Dependent.extend({
  lockfileVersion: z.string().regex(/^[69]\./),
  importers: table(Dependent),
  packages: table(
    Dependent.extend({
      name: text,
      version: text,
      requiresBuild: z.unknown().optional(),
      resolution: z.looseObject({ integrity: text, tarball: text }),
    }),
  ),
  snapshots: table(Dependent),
  patchedDependencies: table(z.unknown()),
});

/** pnpm writes `/name@1.2.3(peer@4.5.6)`, with the slash only in version 6. */
const withoutPeers = (key: string): string => key.replace(/^\/|\(.*/gs, "");

/** A package's peers have ranges, and its other needs `1.2.3` or, behind an alias, `name@1.2.3`. */
function versionIn(_name: string, reference: string): string | undefined {
  return /(?:^|@)(\d+\.\d+\.\d[\w.+-]*)$/.exec(withoutPeers(reference))?.[1];
}

function patchesOf(patches: Record<string, unknown>): Locked[] {
  return Object.entries(patches).map(([name, patch]) => ({ name, source: `patch ${JSON.stringify(patch)}` }));
}

function readPnpmDocument(document: unknown): Locked[] {
  const lockfile = PnpmLock.parse(document);
  const { importers, packages, snapshots } = lockfile;

  const variants = Map.groupBy([...Object.entries(packages), ...Object.entries(snapshots)], ([key]) =>
    withoutPeers(key),
  );

  const listed = Object.entries(packages).flatMap(([key, { resolution, ...entry }]): Locked[] => {
    const { name, range } = splitDescriptor(withoutPeers(key));
    const { integrity, tarball, ...elsewhere } = resolution;
    const url = Object.keys(elsewhere).length > 0 ? JSON.stringify(resolution) : tarball;

    const own = installed(name, entry.name ?? name, entry.version ?? range, url);
    const needs = variants.get(withoutPeers(key))?.flatMap(([, variant]) => resolve(variant, versionIn));

    return [{ ...own, checksums: [integrity], needs }, ...(entry.requiresBuild ? [scriptsOf(own.name)] : [])];
  });
  const dependents = [lockfile, ...[importers, packages, snapshots].flatMap((section) => Object.values(section))];
  const workspaces: [string, Dependent][] = [[".", lockfile], ...Object.entries(importers)];
  const needs = workspaces.flatMap(([, workspace]) => needsOf(workspace));

  const releases = new Map(listed.map((entry) => [`${entry.name}@${entry.version}`, entry]));
  const uses = workspaces.flatMap(([path, workspace]) =>
    needsOf(workspace).flatMap(([name, reference]) => {
      const used = releases.get(`${name}@${withoutPeers(reference)}`) ?? releases.get(withoutPeers(reference));
      return used ? { ...used, needs: undefined, use: `${path} ${name}` } : [];
    }),
  );

  return [
    project(needs),
    ...listed,
    ...uses,
    ...patchesOf(lockfile.patchedDependencies),
    ...dependents.flatMap((dependent) => requestsOf(dependent, withoutPeers)),
  ];
}

/** pnpm may lock its own tools in a document that comes before the project's. */
export function readPnpmLock(source: string): Locked[] {
  return documentsOf(source).flatMap(readPnpmDocument);
}

const YarnLock = table(
  Dependent.extend({ version: z.string(), resolved: text, resolution: text, integrity: text, checksum: text }),
);

/** Yarn patches a few packages itself, TypeScript among them. The package below the patch has its own entry. */
const BUILTIN_PATCH =
  /^patch:([^#]+)@npm%3A[\w.+-]+#(?:optional!|~)?builtin<compat\/[\w-]+>(?:::version=[\w.+-]+&hash=\w+)?$/;

function yarnPackage(descriptor: string, entry: z.infer<typeof YarnLock>[string]): Locked[] {
  const wanted = splitDescriptor(descriptor);

  // Yarn 1 goes by `resolved`, and later versions by `resolution`.
  if (entry.resolved !== undefined && entry.resolution !== undefined)
    throw new SyntaxError("An entry has two sources.");

  if (entry.resolution === undefined) {
    const name = wanted.range.startsWith("npm:") ? splitDescriptor(wanted.range.slice(4)).name : wanted.name;

    return [installed(wanted.name, name, entry.version, entry.resolved), ...requested(wanted.name, wanted.range)];
  }

  const { name, range } = splitDescriptor(entry.resolution);
  if (name === wanted.name && BUILTIN_PATCH.exec(range)?.[1] === name) return [];

  const [, version = range, archive] = /^npm:([^:]+)(?:::__archiveUrl=([^&]+))?$/.exec(range) ?? [];

  return [installed(wanted.name, name, version, archive && decodeURIComponent(archive))];
}

const descriptorsOf = (key: string): string[] => key.split(",").map((descriptor) => descriptor.trim());

/** Yarn 1 lists no workspaces, but a range that no package asks for can only be the project's. */
function yarnProject(lockfile: z.infer<typeof YarnLock>): Locked {
  const entries = Object.values(lockfile);
  const workspaces = entries.filter(({ resolution }) => resolution?.includes("@workspace:"));
  if (workspaces.length > 0) return project(workspaces.flatMap(needsOf));

  const asked = new Set(entries.flatMap(needsOf).map((need) => need.join("@")));
  const unasked = Object.keys(lockfile)
    .flatMap(descriptorsOf)
    .filter((descriptor) => !asked.has(descriptor));
  const needs = unasked.map(splitDescriptor).map(({ name, range }): Request => [name, range]);

  return project(needs, { partial: true });
}

export function readYarnLock(source: string): Locked[] {
  const { __metadata, ...entries } = parseSyml(source);
  const lockfile = YarnLock.parse(entries);

  const versions = new Map(
    Object.entries(lockfile).flatMap(([key, { version }]) => descriptorsOf(key).map((wanted) => [wanted, version])),
  );
  const versionOf = (name: string, range: string): string | undefined =>
    versions.get(`${name}@${range}`) ?? versions.get(`${name}@npm:${range}`);

  const listed = Object.entries(lockfile).flatMap(([key, entry]) => {
    const needs = entry.resolution?.includes("@workspace:") ? undefined : resolve(entry, versionOf);
    const checksums = [entry.integrity ?? entry.checksum];
    const packages = descriptorsOf(key).flatMap((use) =>
      yarnPackage(use, entry).map((found) => ({ ...found, checksums, needs, use })),
    );

    return [...packages, ...requestsOf(entry)];
  });

  return [yarnProject(lockfile), ...listed];
}

const BunLock = z.object({
  lockfileVersion: z.number(),
  workspaces: table(Dependent),
  packages: table(z.tuple([z.string()], z.union([z.string(), Dependent]))),
  trustedDependencies: z.array(z.string()).default([]),
  patchedDependencies: table(z.string()),
});

export function readBunLock(source: string): Locked[] {
  const errors: ParseError[] = [];
  const lockfile = BunLock.parse(parseJsonc(source, errors, { allowTrailingComma: true }));
  if (errors.length > 0) throw new SyntaxError("The lockfile is not JSONC.");

  const listed = Object.entries(lockfile.packages).flatMap(([path, [descriptor, ...details]]) => {
    const { name, range } = splitDescriptor(descriptor);
    const url = typeof details[0] === "string" ? details[0] : undefined;
    const requests = details.flatMap((detail) => (typeof detail === "string" ? [] : requestsOf(detail)));
    const use = path === lastName(path) ? path : undefined;

    const needs = details.flatMap((detail) => (typeof detail === "string" ? [] : resolve(detail)));
    const checksums = typeof details[2] === "string" ? [details[2]] : [];

    return [{ ...installed(lastName(path), name, range, url), checksums, needs, use }, ...requests];
  });

  return [
    project(Object.values(lockfile.workspaces).flatMap(needsOf)),
    ...listed,
    ...Object.values(lockfile.workspaces).flatMap((workspace) => requestsOf(workspace)),
    ...lockfile.trustedDependencies.map(scriptsOf),
    ...patchesOf(lockfile.patchedDependencies),
  ];
}
