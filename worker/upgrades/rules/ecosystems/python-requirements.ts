import type { Dependency, Statement } from "../ecosystem.ts";

/** PEP 508: a name, extras, then versions up to a marker or an option. A URL after `@` is part of the rest. */
const REQUIREMENT = /^([a-z\d][\w.-]*)\s*(\[[^\]]*\]\s*)?((?:[<>=!~(][^;]*?)?)((?:[;@]|(?<=\s)--).*)?$/is;
const HASH = / --hash[= ]\w+:[\da-f]+(?= |$)/g;
const ENCODING = /^#.*coding[:=]/;

/** All that Python's `splitlines` takes for the end of a line, so that no comment can hide a line from us. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: pip breaks lines at these characters
const LINE_BREAK = /\r\n|[\n\v\f\r\x1c-\x1e\x85\u2028\u2029]/;

export function readRequirement(value: unknown): Dependency | undefined {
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

export function readRequirements(text: string): Statement[] {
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
