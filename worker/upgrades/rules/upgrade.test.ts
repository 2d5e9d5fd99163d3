import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { bumped, codes, codesOf } from "../../../test/support/bumped.ts";
import { isDependencyFile } from "./ecosystems/index.ts";
import { evaluateUpgrade, type UpgradeFile } from "./upgrade.ts";

const manifests = {
  "package.json":
    '{"version":"3.0.0","scripts":{"test":"t"},"exports":{"x":"x","y":"y"},"dependencies":{"a":"^V","b":"npm:c@2.0.0"}}',
  "bun/package.json": '{"workspaces":{"packages":["web"],"catalog":{"a":"^V"}},"dependencies":{"a":"catalog:"}}',
  "pnpm-workspace.yaml": "packages: [web]\ncatalog:\n  a: ^V\n",
  "Cargo.toml": `[package]\nversion = "3.0.0"\n[target.'cfg(unix)'.dependencies]\nb = { package = "a", version = "V", features = ["f"] }\n`,
  "go.mod": "module m\n\ngo 1.22\n\nrequire (\n\ta vV // indirect\n)\n\nexclude (\n\tb v2.0.0\n)\n",
  "requirements.txt":
    '-r base.txt\na[x]==V ; python_version < "3.12" \\\n  --hash=sha256:aa\n  # via b\nb @ https://b.test/b.zip\n',
  "pyproject.toml": '[project]\nrequires-python = ">=3.10"\ndependencies = ["a>=V,<2"]\n',
  "poetry/pyproject.toml":
    '[tool.poetry.dependencies]\npython = "^3.10"\n[tool.poetry.group.dev.dependencies]\na = { version = "^V" }\n',
  Pipfile: '[[source]]\nurl = "https://one.test"\n[packages]\na = "==V"\nb = "*"\n',
};

type Manifest = keyof typeof manifests;

const manifest = (path: Manifest, edit?: [string, string]) => bumped(path, manifests[path], edit);

describe("manifests", () => {
  test.each(Object.entries(manifests))("a patch step in %s is eligible, however it is saved", (path, template) => {
    for (const saved of [template, `\uFEFF${template.replaceAll("\n", "\r\n")}`]) {
      expect(evaluateUpgrade([bumped(path, saved)])).toMatchObject({
        changes: [{ name: "a", from: expect.stringContaining("1.2.3"), to: expect.stringContaining("1.2.4") }],
        reasons: [],
      });
    }
  });

  test.each<[Manifest, string, string, string]>([
    ["package.json", "1.2.4", "2.0.0", "major"],
    ["package.json", "1.2.4", "1.2.3", "no-upgrade"],
    ["package.json", '"t"', '"sh x"', "manifest-changed"],
    ["package.json", "3.0.0", "3.0.1", "manifest-changed"],
    ["package.json", '"x":"x","y":"y"', '"y":"y","x":"x"', "manifest-changed"],
    ["package.json", '"b":', '"new":"1.0.0","b":', "manifest-changed"],
    ["package.json", "}}", '},"__proto__":{}}', "manifest-changed"],
    ["package.json", "npm:c", "npm:d", "changed-source"],
    ["package.json", "^1.2.4", "file:../a", "changed-source"],
    ["package.json", "}}", "}", "unreadable"],
    ["pnpm-workspace.yaml", "web", "api", "manifest-changed"],
    ["pnpm-workspace.yaml", "[web]", "&all [web]", "unreadable"],
    ["pnpm-workspace.yaml", "1.2.4", "1.2.4\n---\npackages: [api]", "manifest-changed"],
    ["Cargo.toml", "3.0.0", "3.0.1", "manifest-changed"],
    ["Cargo.toml", "features", 'git = "https://b.test", features', "changed-source"],
    ["Cargo.toml", '"f"', '"g"', "changed-source"],
    ["go.mod", "go 1.22", "go 1.23", "manifest-changed"],
    ["go.mod", "v2.0.0", "v2.0.1", "manifest-changed"],
    ["go.mod", "exclude", "replace a => ../a\nexclude", "manifest-changed"],
    ["requirements.txt", "-r", "-i https://b.test\n-r", "manifest-changed"],
    ["requirements.txt", "-r", "# coding: utf-7\n-r", "manifest-changed"],
    ["requirements.txt", "via b", "via b\f-i https://b.test", "manifest-changed"],
    ["requirements.txt", "--hash=sha256:aa", "", "manifest-changed"],
    ["requirements.txt", "via b", "via b \\", "unreadable"],
    ["requirements.txt", "3.12", "3.13", "changed-source"],
    ["requirements.txt", "[x]", "[y]", "changed-source"],
    ["requirements.txt", "b.zip", "c.zip", "changed-source"],
    ["pyproject.toml", "3.10", "3.11", "manifest-changed"],
    ["pyproject.toml", "<2", "<3", "major"],
    ["poetry/pyproject.toml", "3.10", "3.11", "manifest-changed"],
    ["Pipfile", "one.test", "two.test", "manifest-changed"],
  ])("%s with %j turned into %j: %s", (path, old, next, code) => {
    expect(codes(manifest(path, [old, next]))).toEqual([code]);
  });

  test.each([
    ["1.2.4", "1.2.4", []],
    ["1.2.4", "2.0.0", ["major"]],
    ["pnpm", "yarn", ["changed-source"]],
    ["+sha512.b", "", ["changed-source"]],
    ["1.2.4", "https://b.test/pnpm.tgz#1.2.4", ["changed-source"]],
    ["1.2.4", "1.2.3", ["digest-only"]],
  ])("packageManager with %j turned into %j: %j", (old, next, expected) => {
    const file = bumped("package.json", '{"packageManager":"pnpm@V+sha512.a"}', ["512.a", "512.b"]);

    expect(codes({ ...file, after: file.after?.replace(old, next) })).toEqual(expected);
  });

  test("hashes and comments may follow the version", () => {
    expect(codes(manifest("requirements.txt", [":aa\n  # via b", ":bb --hash=sha256:cc\n# via c"]))).toEqual([]);
  });

  test.each<[Manifest, RegExp]>([
    ["go.mod", /^\s*(\/\/.*)?$/],
    ["requirements.txt", /^\s*(#.*)?$/],
  ])("no line but a comment can be slipped into %s", async (path, harmless) => {
    const line = fc.string({ unit: fc.constantFrom(..."a|v1.0.0|==1| |#|//|(|)|\\|-i|require|;".split("|")) });
    const property = fc.property(line, fc.nat(9), (added, position) => {
      const file = manifest(path);
      const after = file.after?.split("\n").toSpliced(position, 0, added).join("\n");
      fc.pre(!harmless.test(added) && added.trim() !== "\\");

      expect(codes({ ...file, after })).not.toEqual([]);
    });

    await fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

describe("Go's indirect requirements", () => {
  const module = (direct: string, indirect: string) =>
    `module m\n\ngo 1.22.0\n\ntoolchain go1.22.5\n\nrequire a ${direct}\n\nrequire (\n\tb ${indirect}\n)\n`;
  const commit = (month: string) => `v0.0.0-2024${month}01000000-abcdefabcdef // indirect`;

  test.each([
    ["v1.2.4", "v0.18.0 // indirect", "v0.19.0 // indirect", []],
    ["v1.2.4", commit("01"), commit("02"), []],
    ["v1.2.3", "v0.18.0 // indirect", "v0.18.1 // indirect", []],
    ["v1.2.3", "v0.18.0 // indirect", "v0.19.0 // indirect", ["zero-minor"]],
    ["v1.2.4", "v0.18.0", "v0.19.0 // indirect", ["zero-minor"]],
    ["v1.2.4", commit("02"), commit("01"), ["downgrade"]],
    ["v1.2.4", commit("01"), "v1.0.0 // indirect", ["major"]],
    ["v1.2.4", "v0.18.0 // indirect", "v0.18.0 // indirect\n\tc v1.0.0 // indirect", []],
    ["v1.2.4", "v0.18.0 // indirect\n)\nrequire (\n\tc v1.0.0 // indirect", "v0.18.0 // indirect", []],
    ["v1.2.3", "v0.18.0 // indirect", "v0.18.0 // indirect\n\tc v1.0.0 // indirect", ["manifest-changed"]],
    ["v1.2.4", "v0.18.0 // indirect", "v0.18.0 // indirect\n\tc v1.0.0", ["manifest-changed"]],
    [
      "v1.2.4",
      "v1.0.0 // indirect\n\tc v1.0.0 // indirect",
      "v1.0.0 // indirect\n\tc/v2 v2.0.0 // indirect",
      ["major"],
    ],
  ])("beside a direct one at %s, %j to %j gives %j", (direct, from, to, expected) => {
    const texts = { before: module("v1.2.3", from), after: module(direct, to) };

    expect(codes({ ...manifest("go.mod"), ...texts })).toEqual(expected);
  });
});

const tarball = "https://one.test/a/-/a-V.tgz";

const lockfiles = {
  "package-lock.json": `{"lockfileVersion":3,"packages":{"":{},"node_modules/a":{"version":"V","resolved":"${tarball}","dependencies":{"b":"^2"}},"node_modules/@s/b":{"version":"2.0.0","resolved":"https://two.test/@s/b/-/b-2.0.0.tgz"}}}`,
  "npm-shrinkwrap.json": `{"lockfileVersion":1,"dependencies":{"b":{"version":"2.0.0","dependencies":{"a":{"version":"V","resolved":"${tarball}"}}}}}`,
  "pnpm-lock.yaml":
    "lockfileVersion: '9.0'\nimporters:\n  .:\n    dependencies:\n      a: {specifier: ^V, version: V(b@2.0.0)}\npackages:\n  a@V:\n    resolution: {integrity: x}\n",
  "yarn.lock": `# yarn lockfile v1\n\n"a@^1", a@^V:\n  version "V"\n  resolved "${tarball}"\n`,
  "./yarn.lock":
    '__metadata:\n  version: 8\n"a@npm:^V":\n  version: V\n  resolution: "a@npm:V"\n"a@patch:x":\n  version: V\n  resolution: "a@patch:a@npm%3AV#optional!builtin<compat/a>::version=V&hash=ab"\n',
  "bun.lock": '{"lockfileVersion":1,"packages":{"a":["a@V","",{},"sha512-x"],},}',
  "Cargo.lock": '[[package]]\nname = "a"\nversion = "V"\nsource = "registry+https://one.test"\n',
  "go.sum": "one.test/a vV h1:x=\none.test/a vV/go.mod h1:y=\n",
  "poetry.lock": '[[package]]\nname = "a"\nversion = "V"\n#\n',
  "uv.lock":
    '[[package]]\nname = "A"\nversion = "V"\nsource = { registry = "https://one.test" }\nwheels = [{ url = "https://files.test/a-V.whl" }]\n',
  "Pipfile.lock": '{"_meta":{"sources":[{"name":"pypi","url":"https://one.test"}]},"default":{"a":{"version":"==V"}}}',
};

const manifestOf: Record<string, Manifest> = {
  "Cargo.lock": "Cargo.toml",
  "go.sum": "go.mod",
  "poetry.lock": "pyproject.toml",
  "uv.lock": "pyproject.toml",
  "Pipfile.lock": "Pipfile",
};

function locked(path: string, edit?: [string, string]) {
  const template = new Map(Object.entries(lockfiles)).get(path) ?? "";

  return [manifest(manifestOf[path] ?? "package.json"), bumped(path.replace("./", ""), template, edit)];
}

describe("lockfiles", () => {
  test.each(Object.keys(lockfiles))("%s may come along or alone, but not malformed", (path) => {
    const files = locked(path);

    expect(codes(...files)).toEqual([]);
    expect(codes(...files.slice(1))).toEqual(path === "go.sum" ? ["lockfile-only"] : []);
    expect(codes(...files.map((file, index) => (index ? { ...file, after: "{[" } : file)))).toEqual(["unreadable"]);
  });

  test.each([
    ["package-lock.json", "one.test", "one.test.mallory.test"],
    ["package-lock.json", "one.test", "two.test"],
    ["package-lock.json", "https://one", "http://one"],
    ["package-lock.json", "/a/-/a-", "/evil/-/evil-"],
    ["package-lock.json", "/a/-/", "/evil/-/evil-1.0.0.tgz?/a/-/"],
    ["package-lock.json", "a-1.2.4.tgz", "a-1.0.0.tgz"],
    ["package-lock.json", '"version":"1.2.4"', '"name":"evil","version":"1.2.4"'],
    ["package-lock.json", '"^2"', '"mallory/b"'],
    ["package-lock.json", '"^2"', '"npm:evil@^2"'],
    ["package-lock.json", '"":{}', '"":{},"node_modules/c":{"link":true,"resolved":"../c"}'],
    ["npm-shrinkwrap.json", "https://one.test", "git+ssh://one.test"],
    ["pnpm-lock.yaml", "integrity: x", "tarball: 'https://two.test/a.tgz'"],
    ["pnpm-lock.yaml", "packages:", "snapshots:\n  a@1.2.4: {<<: {dependencies: {b: evil@1.0.0}}}\npackages:"],
    ["pnpm-lock.yaml", "x}", "x}\n---\nlockfileVersion: '9.0'\ndependencies: {b: evil@1.0.0}"],
    ["pnpm-lock.yaml", "integrity: x", "type: git, repo: r, commit: c"],
    ["pnpm-lock.yaml", "1.2.4(b@2.0.0)", "'link:../a'"],
    ["pnpm-lock.yaml", "1.2.4(b@2.0.0)", "evil@1.2.4"],
    ["pnpm-lock.yaml", "resolution:", "name: evil\n    resolution:"],
    ["yarn.lock", "one.test", "two.test"],
    ["./yarn.lock", '"a@npm:1.2.4"', '"evil@npm:1.2.4"'],
    ["./yarn.lock", '"a@npm:1.2.4"', '"a@npm:1.2.4::__archiveUrl=https%3A%2F%2Ftwo.test%2Fa.tgz"'],
    ["./yarn.lock", "optional!builtin<compat/a>", "./evil.patch"],
    ["bun.lock", '""', '"https://two.test/a/-/a-1.2.4.tgz"'],
    ["bun.lock", "a@1.2.4", "a@github:mallory/a"],
    ["Cargo.lock", "registry+", "git+"],
    ["go.sum", "one.test", "two.test"],
    ["poetry.lock", "#", '[package.source]\ntype = "git"'],
    ["uv.lock", "registry", "git"],
    ["uv.lock", "/a-1", "/evil-1"],
    ["uv.lock", "files.test", "two.test"],
    ["Pipfile.lock", "one.test", "two.test"],
    ["Pipfile.lock", '"version"', '"git":"https://two.test","version"'],
  ])("%s with %j turned into %j adds a source", (path, old, next) => {
    expect(codes(...locked(path, [old, next]))).toEqual(["new-source"]);
  });

  test.each([
    ["package-lock.json", '"version":"1.2.4"', '"hasInstallScript":true,"version":"1.2.4"'],
    ["pnpm-lock.yaml", "resolution:", "requiresBuild: true\n    resolution:"],
    ["bun.lock", '"packages"', '"trustedDependencies":["a"],"packages"'],
  ])("%s with %j turned into %j adds a script", (path, old, next) => {
    expect(codes(...locked(path, [old, next]))).toEqual(["new-script"]);
  });

  test("Yarn's name for npm's registry is no new source", () => {
    const template = lockfiles["yarn.lock"].replace("one.test", "registry.npmjs.org");
    const moved = (host: string) => bumped("yarn.lock", template, ["registry.npmjs.org", host]);

    expect(codes(manifest("package.json"), moved("registry.yarnpkg.com"))).toEqual([]);
    expect(codes(manifest("package.json"), moved("registry.yarnpkg.com.mallory.test"))).toEqual(["new-source"]);
  });

  test("a major step cannot hide in the lockfile", () => {
    expect(codes(...locked("uv.lock", ["1.2.4", "2.0.0"]))).toEqual(["major"]);
  });

  const pnpmPackage = "packages:\n  z@7.0.0: {resolution: {integrity: x}}\n";
  const uvPackage =
    '[[package]]\nname = "z"\nversion = "7.0.0"\n[[package]]\nname = "web"\nsource = { editable = "web" }\n';

  // A workspace whose manifest is left alone asks for NAME, and the lockfile holds z.
  test.each([
    [
      "package-lock.json",
      '{"lockfileVersion":3,"packages":{"web":{"dependencies":{"NAME":"*"}},"node_modules/y":{"version":"1.0.0","dependencies":{"z":"*"}},"node_modules/z":{"version":"7.0.0"}}}',
    ],
    [
      "pnpm-lock.yaml",
      `lockfileVersion: '9.0'\nimporters:\n  web: {devDependencies: {NAME: {version: 7.0.0(p@1.0.0)}}}\n${pnpmPackage}`,
    ],
    [
      "pnpm-lock.yaml",
      `lockfileVersion: '9.0'\nimporters:\n  web: {dependencies: {alias: {version: NAME@7.0.0}}}\n${pnpmPackage}`,
    ],
    [
      "yarn.lock",
      '# yarn lockfile v1\n\ny@*:\n  version "1.0.0"\n  dependencies:\n    z ">=1"\n\n"z@>=1":\n  version "7.0.0"\n\nNAME@^1:\n  version "1.0.0"\n',
    ],
    [
      "yarn.lock",
      '"web@workspace:web":\n  version: 0.0.0\n  resolution: "web@workspace:web"\n  dependencies:\n    NAME: "npm:*"\n"z@npm:*":\n  version: 7.0.0\n  resolution: "z@npm:7.0.0"\n',
    ],
    [
      "bun.lock",
      '{"lockfileVersion":1,"workspaces":{"web":{"dependencies":{"NAME":"*"}}},"packages":{"z":["z@7.0.0","",{}]}}',
    ],
    [
      "Cargo.lock",
      '[[package]]\nname = "web"\nversion = "1.0.0"\ndependencies = ["NAME 7.0.0"]\n[[package]]\nname = "z"\nversion = "7.0.0"\nsource = "r"\n',
    ],
    ["uv.lock", `${uvPackage}dependencies = [{ name = "NAME" }]\n`],
    ["uv.lock", `${uvPackage}[package.dev-dependencies]\ndev = [{ name = "NAME" }]\n`],
  ])("%s judges the step of a package that an unchanged manifest asks for (%#)", (path, template) => {
    const step = (name: string, to: string) =>
      codes(manifest(manifestOf[path] ?? "package.json"), bumped(path, template.replace("NAME", name), ["7.0.0", to]));

    expect([step("z", "8.0.0"), step("z", "7.1.0"), step("other", "8.0.0")]).toEqual([["major"], [], []]);
  });

  const poetryLock = '[[package]]\nname = "z"\nversion = "7.0.0"\n';
  const pipfileLock = '{"_meta":{"sources":[]},"docs":{"z":{"version":"==7.0.0"}}}';
  const workspace = '{"dependencies":{"NAME":"*"}}';

  test.each([
    ["poetry.lock", poetryLock, "pyproject.toml", '[tool.poetry.dependencies]\nNAME = "*"'],
    ["poetry.lock", poetryLock, "pyproject.toml", '[tool.poetry.dependencies]\nNAME = [{ version = "*" }]'],
    ["Pipfile.lock", pipfileLock, "Pipfile", '[packages]\nNAME = "*"'],
    ["Pipfile.lock", pipfileLock, "Pipfile", '[docs]\nNAME = "*"'],
    [
      "package-lock.json",
      '{"lockfileVersion":1,"dependencies":{"z":{"version":"7.0.0"}}}',
      "web/package.json",
      workspace,
    ],
    [
      "yarn.lock",
      '# yarn lockfile v1\n\ny@*:\n  version "1.0.0"\n  dependencies:\n    z "*"\n\nz@*:\n  version "7.0.0"\n',
      "web/package.json",
      workspace,
    ],
  ])(
    "%s does not tell who asks for a package, so the unchanged manifests do (%#)",
    (lockfile, template, path, text) => {
      const changed = manifest(path.endsWith(".json") ? "package.json" : "requirements.txt");
      const step = (to: string) => [changed, bumped(lockfile, template, ["7.0.0", to])];
      const beside = (text?: string) => codesOf(evaluateUpgrade(step("8.0.0"), [{ path, text }]));

      expect([evaluateUpgrade(step("8.0.0")).undecided, evaluateUpgrade(step("7.1.0")).undecided]).toEqual([
        [lockfile],
        [],
      ]);
      expect(beside(text.replace("NAME", "z"))).toEqual(["major"]);
      expect(beside(text.replace("NAME", "other"))).toEqual([]);
      expect(beside(undefined)).toEqual(["unreadable"]);
    },
  );

  test("Poetry's lockfile speaks for a package in another folder", () => {
    const folder = '[[package]]\nname = "lib"\nsource = { type = "directory" }\ndependencies = { z = "*" }\n';

    expect(codes(manifest("pyproject.toml"), bumped("poetry.lock", poetryLock + folder, ["7.0.0", "8.0.0"]))).toEqual([
      "major",
    ]);
  });

  // The project's own use of z moves from FROM, and both versions stay in the lockfile.
  test.each([
    [
      "package-lock.json",
      '{"lockfileVersion":3,"packages":{"web":{"dependencies":{"z":"*"}},"node_modules/z":{"version":"FROM"},"node_modules/y/node_modules/z":{"version":"7.0.0"}}}',
    ],
    [
      "pnpm-lock.yaml",
      `lockfileVersion: '9.0'\nimporters:\n  web: {dependencies: {z: {version: FROM}}}\n${pnpmPackage}  z@8.0.0: {resolution: {integrity: x}}\n`,
    ],
    ["yarn.lock", '# yarn lockfile v1\n\nz@*:\n  version "FROM"\n\nz@^7:\n  version "7.0.0"\n'],
    [
      "bun.lock",
      '{"lockfileVersion":1,"workspaces":{"web":{"dependencies":{"z":"*"}}},"packages":{"z":["z@FROM","",{}],"y/z":["z@7.0.0","",{}]}}',
    ],
    [
      "Cargo.lock",
      'package = [{ name = "web", version = "1.0.0", dependencies = ["z FROM"] }, { name = "z", version = "7.0.0", source = "r" }, { name = "z", version = "8.0.0", source = "r" }]',
    ],
  ])("%s cannot hide a major step behind a copy of the old version", (path, template) => {
    const texts = { before: template.replace("FROM", "7.0.0"), after: template.replace("FROM", "8.0.0") };

    expect(codes(manifest(manifestOf[path] ?? "package.json"), { ...bumped(path, ""), ...texts })).toEqual(["major"]);
  });

  test("packages that only the lockfile moves are listed, for the alert check", () => {
    expect(evaluateUpgrade(locked("package-lock.json", ["2.0.0", "2.0.1"])).changes).toEqual([
      { ecosystem: "npm", name: "a", from: "^1.2.3", to: "^1.2.4", locked: ["1.2.4"] },
      { ecosystem: "npm", name: "@s/b", from: "2.0.0", to: "2.0.1", locked: ["2.0.1"] },
    ]);
  });

  test("another project's lockfile is judged as if it came alone", () => {
    const other = bumped("web/npm-shrinkwrap.json", lockfiles["npm-shrinkwrap.json"], ["1.2.4", "2.0.0"]);

    expect(codes(manifest("package.json"), other)).toEqual(["major"]);
  });
});

test.each<[Partial<UpgradeFile>, string]>([
  [{ path: "src/index.js" }, "other-files"],
  [{ path: "bun.lockb" }, "other-files"],
  [{ status: "added" }, "not-an-edit"],
  [{ status: "renamed", previousPath: "old/package.json" }, "not-an-edit"],
  [{ mode: "100755" }, "file-mode"],
  [{ mode: "120000", previousMode: "120000" }, "file-mode"],
  [{ mode: undefined }, "unreadable"],
  [{ before: undefined }, "unreadable"],
  [{ after: undefined }, "unreadable"],
])("a second file with %o: %s", (facts, code) => {
  expect(codes(manifest("go.mod"), { ...manifest("package.json"), ...facts })).toEqual([code]);
});

test("dependency files are known by their whole name", () => {
  const known = ["web/package.json", "requirements-dev.txt", "dev-requirements.in", "requirements/prod.txt"];
  const others = ["mypackage.json", "package.json.js", "cargo.toml", "notes.txt", "setup.py"];

  expect([...known, ...others].filter(isDependencyFile)).toEqual(known);
});
