import { describe, expect, test } from "vitest";
import { codes, edited } from "../../../test/support/bumped.ts";

/** `name@version`, and what it needs. The project asks for the first. */
type Packages = Record<string, string[]>;

const entries = (packages: Packages) =>
  Object.entries(packages).map(([release, needs]) => {
    const [name, version] = release.replace("!", "").split("@");
    return { name, version, hash: release.replace("!", "x"), needs: needs.map((need) => need.split("@")) };
  });
const toml = (packages: Packages, describe) =>
  entries(packages)
    .map((entry) => `[[package]]\nname = "${entry.name}"\nversion = "${entry.version}"\n${describe(entry)}\n`)
    .join("");

const writers: Record<string, (packages: Packages) => string> = {
  "package-lock.json": (packages) => {
    const placed = {};
    for (const { name, version, hash, needs } of entries(packages)) {
      const user = entries(packages).find((other) => other.needs.some((need) => need.join() === `${name},${version}`));
      const path = `${placed[`node_modules/${name}`] ? `node_modules/${user?.name}/` : ""}node_modules/${name}`;
      placed[path] = { version, integrity: hash, dependencies: Object.fromEntries(needs) };
    }
    return JSON.stringify({ lockfileVersion: 3, packages: { "": { dependencies: { a: "*" } }, ...placed } });
  },
  "pnpm-lock.yaml": (packages) => {
    const table = (describe) =>
      Object.fromEntries(entries(packages).map((e) => [`${e.name}@${e.version}`, describe(e)]));
    return JSON.stringify({
      lockfileVersion: "9.0",
      packages: table(({ hash }) => ({ resolution: { integrity: hash } })),
      snapshots: table(({ needs }) => ({ dependencies: Object.fromEntries(needs) })),
    });
  },
  "yarn.lock": (packages) =>
    entries(packages).reduce((text, { name, version, hash, needs }) => {
      const dependencies = needs.map(([need, at]) => `    ${need} "${at}"\n`).join("");
      return `${text}${name}@${version}:\n  version "${version}"\n  integrity "${hash}"\n${dependencies && `  dependencies:\n${dependencies}`}\n`;
    }, "# yarn lockfile v1\n\n"),
  "Cargo.lock": (packages) =>
    toml(
      packages,
      ({ hash, needs }) =>
        `source = "r"\nchecksum = "${hash}"\ndependencies = ${JSON.stringify(needs.map((need) => need.join(" ")))}`,
    ),
  "uv.lock": (packages) =>
    toml(
      packages,
      ({ hash, needs }) =>
        `sdist = { hash = "${hash}" }\ndependencies = [${needs.map(([name]) => `{ name = "${name}" }`)}]`,
    ),
  "poetry.lock": (packages) =>
    toml(
      packages,
      ({ hash, needs }) =>
        `files = [{ hash = "${hash}" }]\ndependencies = { ${needs.map(([name]) => `${name} = "*"`)} }`,
    ),
};

describe.each(Object.entries(writers))("%s alone", (path, write) => {
  const one = { "a@1.0.0": ["z@1.0.0"], "z@1.0.0": [] };
  const two = { "a@1.0.0": ["z@1.0.0"], "b@1.0.0": ["z@2.0.0"], "z@1.0.0": [], "z@2.0.0": [] };
  const close = { "a@1.0.0": ["z@1.0.0"], "b@1.0.0": ["z@1.5.0"], "z@1.0.0": [], "z@1.5.0": [] };

  test.each<[string, Packages, Packages, string[]]>([
    ["moves an indirect package by a minor step", one, { "a@1.0.0": ["z@1.1.0"], "z@1.1.0": [] }, []],
    ["adds what a moved package needs", one, { "a@1.0.1": ["n@3.0.0"], "n@3.0.0": ["m@0.1.0"], "m@0.1.0": [] }, []],
    ["hides a major step behind a patch", one, { "a@1.0.1": ["z@2.0.0"], "z@2.0.0": [] }, ["major"]],
    ["hides a downgrade behind a patch", one, { "a@1.0.1": ["z@0.9.0"], "z@0.9.0": [] }, ["downgrade"]],
    ["adds a pre-release", one, { "a@1.0.1": ["n@1.0.0-rc1"], "n@1.0.0-rc1": [] }, ["pre-release"]],
    ["adds what only needs itself", one, { "a@1.0.1": [], "n@1.0.0": ["n@1.0.0"] }, ["lockfile-changed"]],
    ["replaces a release's content", one, { "a@1.0.1": ["z@1.0.0"], "z@1.0.0!": [] }, ["changed-checksum"]],
    ["only drops a package", one, { "a@1.0.0": [] }, ["lockfile-only"]],
    [
      "moves to a major that it holds already",
      two,
      { "a@1.0.1": ["z@2.0.0"], "b@1.0.0": ["z@2.0.0"], "z@2.0.0": [] },
      ["major"],
    ],
    [
      "moves to a major, and keeps the old one for another",
      { "a@1.0.0": ["z@1.0.0"], "b@1.0.0": ["z@1.0.0"], "z@1.0.0": [] },
      two,
      ["major"],
    ],
    [
      "downgrades to above an older copy",
      close,
      { "a@1.0.0": ["z@1.0.0"], "b@1.0.0": ["z@1.2.0"], "z@1.0.0": [], "z@1.2.0": [] },
      ["downgrade"],
    ],
  ])("%s", (_what, before, after, expected) => {
    expect(codes(edited(path, write(before), write(after)))).toEqual(expected);
  });
});

test("a release that stays may not lose its checksum, or a second upgrade could give it another", () => {
  const lockfile = (version: string, integrity?: string) => {
    const packages = { "node_modules/a": { version }, "node_modules/b": { version: "1.0.0", integrity } };
    return JSON.stringify({ lockfileVersion: 3, packages });
  };

  expect(codes(edited("package-lock.json", lockfile("1.0.0", "x"), lockfile("1.0.1")))).toEqual(["changed-checksum"]);
});
