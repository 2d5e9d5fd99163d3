import type { Ecosystem, Locked, Statement } from "../ecosystem.ts";
import { semanticVersioning } from "../versioning.ts";

const REQUIREMENT = /^([\w.~/-]+) (v\S+)$/;
const INDIRECT = /^[^"`]*?\/\/ ?indirect(?:;|$)/;
const CHECKSUM = /^(([^/ ]+)(?:\/\S*)?) (v\S+) (h1:\S+)$/;
const MAJOR_SUFFIX = /[/.]v\d+$/;

function linesOf(text: string): string[] {
  return text
    .split("\n")
    .map((line) => line.trim().replace(/[ \t]+/g, " "))
    .filter(Boolean);
}

/** go.mod has one directive to a line. Only `require` holds dependencies: `replace`, `go` and the rest must stay. */
function readModule(text: string): Statement[] {
  const statements: Statement[] = [];
  let inRequireBlock = false;

  for (const written of linesOf(text)) {
    // A quoted path may hold `//`, so its line is kept whole.
    const line = written.replace(/^([^"`]*?) ?\/\/.*/s, "$1");
    if (line === "") continue;

    const requirement = inRequireBlock ? line : /^require (.*)/.exec(line)?.[1];
    const [, name, range] = REQUIREMENT.exec(requirement ?? "") ?? [];
    const indirect = INDIRECT.test(written);

    if (name && range) {
      const dependency = { name, range, source: "", indirect };
      statements.push({ label: name, text: name.replace(MAJOR_SUFFIX, ""), dependency });
    } else if (inRequireBlock ? line === ")" : /^require ?\($/.test(line)) {
      // A block comes and goes with its indirect lines.
      inRequireBlock = !inRequireBlock;
    } else {
      statements.push({ label: line.split(" ", 1).join(), text: line });
    }
  }

  if (inRequireBlock) throw new SyntaxError("A require block is not closed.");

  return statements;
}

/** go.sum selects no versions, since go.mod does that. It does show which hosts the modules come from. */
function readChecksums(text: string): Locked[] {
  const listed = linesOf(text).map((line) => {
    const [, name, host, use, checksum] = CHECKSUM.exec(line) ?? [];
    if (!name || !host) throw new SyntaxError("A line is not a checksum.");

    return { name, source: host, use, checksums: [checksum] };
  });

  // Go's own modules are no new source.
  return [{ name: "golang.org/x", source: "golang.org" }, ...listed];
}

export const go: Ecosystem = {
  name: "go",
  alertName: "go",
  versioning: semanticVersioning,
  canonical: (name) => name,
  manifests: [{ path: /(?:^|\/)go\.mod$/, read: readModule }],
  lockfiles: [{ path: /(?:^|\/)go(?:\.work)?\.sum$/, read: readChecksums }],
};
