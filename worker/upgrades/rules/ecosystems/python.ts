import { parse } from "smol-toml";
import { z } from "zod";
import { asTool, type Section, statementsOf, versionOrTable } from "../document.ts";
import type { Dependency, Ecosystem, Locked, Statement } from "../ecosystem.ts";
import { pythonVersioning } from "../versioning.ts";

/** PEP 508: a name, extras, then versions up to a marker or an option. A URL after `@` is part of the rest. */
const REQUIREMENT = /^([a-z\d][\w.-]*)\s*(\[[^\]]*\]\s*)?((?:[<>=!~(][^;]*?)?)((?:[;@]|(?<=\s)--).*)?$/is;
const HASH = / --hash[= ]\w+:[\da-f]+(?= |$)/g;
const ENCODING = /^#.*coding[:=]/;

/** All that Python's `splitlines` takes for the end of a line, so that no comment can hide a line from us. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: pip breaks lines at these characters
const LINE_BREAK = /\r\n|[\n\v\f\r\x1c-\x1e\x85\u2028\u2029]/;

function readRequirement(value: unknown): Dependency | undefined {
  const [, name, extras = "", range = "", rest = ""] = (typeof value === "string" && REQUIREMENT.exec(value)) || [];

  return name ? { name, range: range.trim(), source: `${extras.trim()} ${rest}` } : undefined;
}

function withoutComment(line: string): string {
  const start = line.search(/(?<!\S)#/);
  if (start < 0) return line;

  // pip would join the next line to the comment, and uv would not.
  if (line.endsWith("\\")) throw new SyntaxError("A comment ends in a backslash.");

  return ENCODING.test(line) ? line : `${line.slice(0, start)} `;
}

function readRequirements(text: string): Statement[] {
  const joined = text.split(LINE_BREAK).map(withoutComment).join("\n").replaceAll("\\\n", "");
  const lines = joined.split("\n").map((line) => line.trim().replace(/\s+/g, " "));

  return lines.filter(Boolean).map((line) => {
    const unhashed = line.replace(HASH, "");
    const dependency = readRequirement(unhashed);
    if (!dependency) return { label: line.startsWith("-") ? "an option" : "a URL or path", text: line };

    // Hashes change with the version, but they may not be dropped.
    return { label: dependency.name, text: `${dependency.name} ${unhashed === line ? "" : "hashed"}`, dependency };
  });
}

/** A list gives one constraint for each platform or version of Python. */
function poetrySections(...at: string[]): Section[] {
  return [
    { at, read: poetryDependency },
    { at: at.map((place) => `${place}.*`), read: (value, _index, name) => poetryDependency(value, name) },
  ];
}

const pyproject: Section[] = [
  {
    at: ["project.dependencies.*", "project.optional-dependencies.*.*", "tool.uv.constraint-dependencies.*"],
    read: readRequirement,
  },
  asTool({
    at: ["dependency-groups.*.*", "build-system.requires.*", "tool.uv.dev-dependencies.*"],
    read: readRequirement,
  }),
  ...poetrySections("tool.poetry.dependencies.*", "tool.poetry.group.main.dependencies.*"),
  ...poetrySections("tool.poetry.dev-dependencies.*", "tool.poetry.group.*.dependencies.*").map(asTool),
];

function poetryDependency(value: unknown, name: string): Dependency | undefined {
  return name.toLowerCase() === "python" ? undefined : versionOrTable(value, name);
}

/** Every other table of a Pipfile is a category of packages. */
const PIPFILE_SETTINGS = ["source", "requires", "scripts", "pipenv"];

const pipfile: Section[] = [
  asTool({ at: ["dev-packages.*"], read: versionOrTable }),
  {
    at: ["*.*"],
    read: (value, name, table) => (PIPFILE_SETTINGS.includes(table) ? undefined : versionOrTable(value, name)),
  },
];

const Download = z.looseObject({
  url: z.string().optional(),
  path: z.string().optional(),
  hash: z.string().optional(),
});

const Needs = z.array(z.object({ name: z.string() }));

/** How uv lists a package of the repository. */
const Member = z.object({
  source: z.union([z.object({ editable: z.string() }), z.object({ virtual: z.string() })]),
  dependencies: Needs.default([]),
  "optional-dependencies": z.record(z.string(), Needs).default({}),
  "dev-dependencies": z.record(z.string(), Needs).default({}),
});

/** How Poetry lists a package in another folder. It does not list the project itself. */
const Folder = z.object({
  source: z.object({ type: z.literal("directory") }),
  dependencies: z.record(z.string(), z.unknown()),
});

/** uv lists what a package needs, and Poetry has a table of it. */
const Dependent = z.object({
  dependencies: z
    .union([
      Needs,
      z.record(z.string(), z.unknown()).transform((table) => Object.keys(table).map((name) => ({ name }))),
    ])
    .default([]),
  "optional-dependencies": z.record(z.string(), Needs).default({}),
});

function needsOf(entry: unknown): Pick<Locked, "declares" | "partial" | "needs"> {
  const folder = Folder.safeParse(entry).data;
  if (folder) return { declares: Object.keys(folder.dependencies), partial: true };

  const member = Member.safeParse(entry).data;
  if (!member) {
    const { dependencies, "optional-dependencies": extras } = Dependent.parse(entry);
    return { needs: [dependencies, ...Object.values(extras)].flat() };
  }

  const groups = [member["optional-dependencies"], member["dev-dependencies"]].flatMap((table) => Object.values(table));

  return { declares: [member.dependencies, ...groups].flat().map(({ name }) => name) };
}

/** Poetry and uv both list `[[package]]` with a `source`. uv also says where each file is. */
const PackageList = z.object({
  package: z.array(
    z.looseObject({
      name: z.string(),
      version: z.string().optional(),
      source: z.unknown().optional(),
      sdist: Download.optional(),
      wheels: z.array(Download).default([]),
      files: z.array(Download).default([]),
    }),
  ),
});

function readPackageList(text: string): Locked[] {
  return PackageList.parse(parse(text)).package.flatMap((entry) => {
    const { name, version, source, sdist, wheels, files } = entry;
    const details = { ...needsOf(entry), checksums: [sdist, ...wheels, ...files].map((file) => file?.hash) };
    const places = [sdist, ...wheels].flatMap((file) =>
      file?.url ? hostOf(file.url, `${name}-${version}`) : (file?.path ?? []),
    );

    return [JSON.stringify(source ?? "pypi"), ...new Set(places)].map((place) => ({
      name,
      version,
      source: place,
      ...details,
    }));
  });
}

function canonical(name: string): string {
  return name.toLowerCase().replace(/[-_.]+/g, "-");
}

/** The host, if the file is named for this release. Otherwise the whole address, since one host serves everyone. */
function hostOf(address: string, release: string): string {
  const { origin, pathname } = new URL(address);
  const file = decodeURIComponent(pathname.slice(pathname.lastIndexOf("/") + 1));

  return origin !== "null" && canonical(file).startsWith(`${canonical(release)}-`) ? origin : address;
}

const PipenvMeta = z.looseObject({ _meta: z.object({ sources: z.array(z.looseObject({ name: z.string() })) }) });
const PipenvGroups = z.record(
  z.string(),
  z.record(z.string(), z.looseObject({ version: z.string().optional(), hashes: z.array(z.string()).optional() })),
);
const NOT_A_SOURCE = new Set(["version", "hashes", "markers", "extras", "index"]);

function readPipfileLock(text: string): Locked[] {
  const { _meta, ...groups } = PipenvMeta.parse(JSON.parse(text));
  const packages = Object.values(PipenvGroups.parse(groups)).flatMap((group) => Object.entries(group));

  const listed = packages.map(([name, entry]) => {
    const elsewhere = Object.entries(entry).filter(([key]) => !NOT_A_SOURCE.has(key));
    const source = JSON.stringify([entry.index ?? _meta.sources[0]?.name, elsewhere]);

    return { name, version: entry.version?.replace(/^==/, ""), source, checksums: entry.hashes };
  });

  return [{ name: "[[source]]", source: JSON.stringify(_meta.sources) }, ...listed];
}

export const python: Ecosystem = {
  name: "python",
  alertName: "pip",
  versioning: pythonVersioning,
  canonical,
  manifests: [
    {
      path: /(?:^|\/)(?:(?:[\w.-]+[-_.])?(?:requirements|constraints)(?:[-_.][\w.-]+)?|requirements\/[\w.-]+)\.(?:txt|in)$/,
      read: readRequirements,
    },
    { path: /(?:^|\/)pyproject\.toml$/, read: (text) => statementsOf(parse(text), pyproject) },
    { path: /(?:^|\/)Pipfile$/, read: (text) => statementsOf(parse(text), pipfile) },
  ],
  lockfiles: [
    { path: /(?:^|\/)(?:poetry|uv)\.lock$/, read: readPackageList },
    { path: /(?:^|\/)Pipfile\.lock$/, read: readPipfileLock },
  ],
};
