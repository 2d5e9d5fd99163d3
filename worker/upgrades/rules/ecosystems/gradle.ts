import { parse } from "smol-toml";
import { z } from "zod";
import { type Section, statementsOf, versionOrTable } from "../document.ts";
import type { Dependency, Ecosystem, Locked, Statement } from "../ecosystem.ts";
import { spanOf, statementsAround } from "../verbatim.ts";
import { mavenVersioning } from "../versioning.ts";

const VERSION = String.raw`(?:(?<range>\d[\w.-]*)|\$\{?(?<variable>\w+)\}?)`;
const CALL = String.raw`^[ \t]*(?<call>\w+)[ (]+(?:(?:platform|enforcedPlatform|testFixtures)[ (]+)?`;

const DECLARATIONS = [
  String.raw`${CALL}["'](?<name>[\w.-]+:[\w.-]+):${VERSION}(?::[\w.-]+)?(?:@\w+)?["']`,
  String.raw`${CALL}group(?::| =) ["'](?<group>[\w.-]+)["'], name(?::| =) ["'](?<name>[\w.-]+)["'], version(?::| =) ["']${VERSION}["']`,
  String.raw`^[ \t]*(?<call>id|kotlin)[ (]+["'](?<name>[\w.-]+)["']\)?[ .]version[ (]+["']${VERSION}["']`,
].map((pattern) => new RegExp(pattern, "dgm"));

const VARIABLE = /^[ \t]*(?:(?:val|def) |ext\.)?(?<variable>\w+) *= *["'](?<range>\d[\w.-]*)["']/dgm;

function declaredBy({ groups = {} }: RegExpExecArray, range: string): Dependency {
  const { call = "", group, name = "" } = groups;
  const prefix = call === "kotlin" ? "org.jetbrains.kotlin." : group ? `${group}:` : "";

  return { name: prefix + name, range, source: "", development: /^(?:id|kotlin|classpath)$|^test|Test/.test(call) };
}

/** A build script is a program, so only a literal version may differ: in a declaration, or in a variable that one uses. */
function readScript(text: string): Statement[] {
  const declarations = DECLARATIONS.flatMap((pattern) => [...text.matchAll(pattern)]);
  const byVariable = Map.groupBy(declarations, ({ groups }) => groups?.variable);

  const spans = [...declarations, ...text.matchAll(VARIABLE)].flatMap((match) => {
    const { variable, range } = match.groups ?? {};
    const users = variable ? byVariable.get(variable) : [match];
    if (!range || !users) return [];

    const dependencies = users.map((user) => declaredBy(user, range));
    return spanOf(match, "range", dependencies);
  });

  return statementsAround(text, spans);
}

const Entry = z.object({
  module: z.string().optional(),
  id: z.string().optional(),
  group: z.string().optional(),
  name: z.string().optional(),
  version: z.object({ ref: z.string() }).optional().catch(undefined),
});
const Entries = z.record(z.string(), Entry.catch({})).default({});
const Catalog = z.object({ libraries: Entries, plugins: Entries });

function nameOf({ module, id, group, name }: z.infer<typeof Entry>): string {
  return module ?? id ?? `${group}:${name}`;
}

function readEntry(value: unknown): Dependency | undefined {
  if (typeof value !== "string") return versionOrTable(value, nameOf(Entry.parse(value)));

  const [, name, range] = /^([\w.:-]+):([^:]+)$/.exec(value) ?? [];
  return name && range ? { name, range, source: "" } : undefined;
}

/** A version that no library or plugin refers to is the build's own, such as an SDK's level, and must stay. */
function readCatalog(text: string): Statement[] {
  const document = parse(text);
  const { libraries, plugins } = Catalog.parse(document);
  const users = Map.groupBy([...Object.values(libraries), ...Object.values(plugins)], ({ version }) => version?.ref);

  const versions: Section = {
    at: ["versions.*"],
    read: (range, key) =>
      typeof range === "string"
        ? users.get(key)?.map((user) => ({ name: nameOf(user), range, source: "", development: "id" in user }))
        : undefined,
  };

  return statementsOf(document, [versions, { at: ["libraries.*", "plugins.*"], read: readEntry }]);
}

const DISTRIBUTION = /^distributionUrl=\S+\/gradle-(?<range>\d[\w.-]*)-(?:bin|all)\.zip$/dgm;
const DISTRIBUTION_SUM = /^distributionSha256Sum=(?<pin>[\da-f]{64})$/dgm;

/** The wrapper's jar and scripts are code, so an upgrade that rewrites them is refused. */
function readWrapper(text: string): Statement[] {
  const [sum] = text.matchAll(DISTRIBUTION_SUM);
  const versions = [...text.matchAll(DISTRIBUTION)].map((match) => {
    const range = match.groups?.range ?? "";
    return spanOf(match, "range", [{ name: "gradle", range, pin: sum?.groups?.pin, source: "", development: true }]);
  });

  return statementsAround(text, sum && versions.length > 0 ? [...versions, spanOf(sum, "pin", [])] : versions);
}

function readLockfile(text: string): Locked[] {
  const lines = text.split(/\r?\n/).filter((line) => !/^(?:#|empty=|$)/.test(line));

  return lines.flatMap((line) => {
    const [, name, version, configurations] = /^([\w.-]+:[\w.-]+):([\w.+-]+)=([\w,.-]+)$/.exec(line) ?? [];
    if (!name || !configurations) throw new SyntaxError("A line names no module.");

    return configurations.split(",").map((use) => ({ name, version, source: "the configured repositories", use }));
  });
}

export const gradle: Ecosystem = {
  name: "gradle",
  alertName: "maven",
  versioning: mavenVersioning,
  canonical: (name) => name,
  manifests: [
    { path: /\.gradle(?:\.kts)?$/, read: readScript },
    { path: /\.versions\.toml$/, read: readCatalog },
    { path: /(?:^|\/)gradle-wrapper\.properties$/, read: readWrapper },
  ],
  lockfiles: [{ path: /(?:^|[/-])gradle\.lockfile$/, read: readLockfile }],
};
