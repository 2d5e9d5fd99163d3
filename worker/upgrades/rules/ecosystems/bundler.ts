import { eq, gt, prerelease, valid } from "@renovatebot/ruby-semver";
import type { Ecosystem, Locked, Need, Statement, Versioning } from "../ecosystem.ts";
import { spanOf, statementsAround } from "../verbatim.ts";

const rubyVersioning: Versioning = {
  parse(text) {
    const release = /^\d+(?:\.\d+)*/.exec(text)?.[0].split(".").map(Number);

    return release && valid(text) ? { release, epoch: 0, prerelease: prerelease(text) !== null } : undefined;
  },
  compare: (left, right) => (eq(left, right) ? 0 : gt(left, right) ? 1 : -1),
};

const DECLARATION =
  /^[ \t]*(?<call>gem|\w+\.add_(?:runtime_|development_)?dependency)[ (]+["'](?<name>[\w.-]+)["'](?<range>(?:, *(?:"[<>=~! ]*\d[\w.]*"|'[<>=~! ]*\d[\w.]*'))*)(?<rest>.*)/dgm;
const TOOL_GROUPS = String.raw`(?::(?:development|test)\b[, ]*)+`;
const TOOL_BLOCK = new RegExp(String.raw`^group ${TOOL_GROUPS}do\r?\n(?:(?:[ \t].*)?\r?\n)*`, "gm");
const TOOL_OPTION = new RegExp(String.raw`\bgroups?: (?:\[${TOOL_GROUPS}\]|:(?:development|test)\b)`);

/** A Gemfile or a gemspec is a Ruby program, so only the quoted versions of a plain declaration may differ. */
function readDeclarations(text: string): Statement[] {
  const blocks = [...text.matchAll(TOOL_BLOCK)];

  const spans = [...text.matchAll(DECLARATION)].map((match) => {
    const { call = "", name = "", range = "", rest = "" } = match.groups ?? {};
    const isInBlock = blocks.some((block) => match.index > block.index && match.index < block.index + block[0].length);
    const development = isInBlock || call.includes("development") || TOOL_OPTION.test(rest);

    return spanOf(match, "range", [{ name, range: range.replace(/^, *|["']/g, ""), source: "", development }]);
  });

  return statementsAround(text, spans);
}

const OPTION = /^ {2}\w+:/;
/** What follows a hyphen in the brackets is a platform. */
const GEM = /^ +([\w.-]+)(?: \(([^()-]+)(?:-[^()]+)?\))?!?(?: (\w+=\S+))?$/;

function gemOf(line: string): { name: string; version?: string; checksum?: string } {
  const [, name, version, checksum] = GEM.exec(line) ?? [];
  if (!name) throw new SyntaxError("A line names no gem.");

  return { name, version, checksum };
}

/** A source lists its options at two spaces, its gems at four, and what each of those needs at six. */
function readSource(title: string, lines: string[]): Locked[] {
  const source = JSON.stringify([title, ...lines.filter((line) => OPTION.test(line))]);
  const gems: Required<Pick<Locked, "name" | "source" | "needs">>[] = [];

  for (const line of lines.filter((candidate) => !OPTION.test(candidate))) {
    const gem = gemOf(line);
    const dependent = gems.at(-1);

    if (/^ {4}\S/.test(line) && gem.version) gems.push({ ...gem, source, needs: [] });
    else if (/^ {6}\S/.test(line) && dependent) dependent.needs.push({ name: gem.name });
    else throw new SyntaxError("A line is out of place.");
  }

  const own = gems.map(({ needs, ...gem }) => ({ ...gem, declares: needs.map(({ name }) => name) }));
  if (gems.length === 0) return [{ name: title, source }];

  return title === "PATH" ? own : gems;
}

function readSection(title: string, lines: string[]): Locked[] {
  switch (title) {
    case "GEM":
    case "GIT":
    case "PATH":
      return readSource(title, lines);
    case "DEPENDENCIES":
      return [{ name: ".", source: "the project", declares: ["bundler", ...lines.map((line) => gemOf(line).name)] }];
    case "BUNDLED WITH":
      return lines.map((line) => ({ name: "bundler", version: line.trim(), source: title }));
    case "CHECKSUMS":
      return [];
    default:
      return [{ name: title, source: JSON.stringify([title, ...lines.map((line) => line.trim())]), kind: "setting" }];
  }
}

function readLockfile(text: string): Locked[] {
  const sections = text.split(/\n(?=\S)/).map((section) => {
    const [title = "", ...lines] = section.split(/\r?\n|\r$/).filter(Boolean);
    if (!/^[A-Z ]+$/.test(title)) throw new SyntaxError("A section has no title.");

    return { title, lines };
  });

  const releaseOf = ({ name, version }: Need): string => `${name} ${version}`;
  const summed = sections.flatMap(({ title, lines }) => (title === "CHECKSUMS" ? lines.map(gemOf) : []));
  const byRelease = Map.groupBy(summed, releaseOf);

  return sections
    .flatMap(({ title, lines }) => readSection(title, lines))
    .map((entry) => ({ ...entry, checksums: byRelease.get(releaseOf(entry))?.map(({ checksum }) => checksum) }));
}

export const bundler: Ecosystem = {
  name: "bundler",
  alertName: "rubygems",
  versioning: rubyVersioning,
  canonical: (name) => name,
  manifests: [{ path: /(?:^|\/)(?:Gemfile|gems\.rb)$|\.gem(?:spec|file)$/, read: readDeclarations }],
  lockfiles: [{ path: /(?:^|\/)(?:Gemfile\.lock|gems\.locked)$|\.gemfile\.lock$/, read: readLockfile }],
};
