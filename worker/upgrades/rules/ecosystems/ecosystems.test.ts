import * as fc from "fast-check";
import { expect, test } from "vitest";
import { bumped, codes, edited } from "../../../../test/support/bumped.ts";
import { evaluateUpgrade } from "../upgrade.ts";

/** In each, `V` is the version of the package that is named beside it. */
const files = {
  ".github/workflows/ci.yml": [
    "o/a",
    "# ✅ é\non: push\npermissions:\n  contents: read\njobs:\n  test:\n    steps:\n      - uses: o/a@vV\n        with:\n          uses: o/b@v3.0.0\n      - run: |\n          uses: o/c@v4.0.0\n",
  ],
  ".github/workflows/call.yml": [
    "o/a/.github/workflows/x.yml",
    "jobs:\n  x:\n    uses: 'o/a/.github/workflows/x.yml@V'\n",
  ],
  "setup/action.yml": ["docker://a", "runs:\n  steps:\n    - uses: docker://a:V\n"],
  ".pre-commit-config.yaml": [
    "one.test/a",
    "repos:\n- repo: https://me:secret@one.test/a.git\n  rev: vV\n  hooks:\n  - id: lint\n",
  ],
  Dockerfile: [
    "one.test:5000/a",
    "# ✅\nFROM --platform=$P one.test:5000/a:V-slim AS build\nRUN <<END\nFROM b:3.0.0\nEND\nFROM build\nUSER app\n",
  ],
  "ci.dockerfile": ["a", "# syntax=a:V\nFROM scratch\nCOPY --from=a:V /a /a\n"],
  "compose.yaml": ["a", 'services:\n  web:\n    image: "a:V"\n    ports: ["80:80"]\n'],
  Gemfile: ["a", 'source "https://one.test"\nruby "3.0.0"\ngem "a", "~> V", ">= 1.0", require: false\ngem "b"\n'],
  "a.gemspec": ["a", "Gem::Specification.new do |s|\n  s.version = '3.0.0'\n  s.add_dependency('a', '~> V')\nend\n"],
  "Gemfile.lock": [
    "a",
    "GEM\n  remote: https://one.test/\n  specs:\n    a (V-x86_64-linux)\n      b (>= 1)\n    b (3.0.0)\n\nPLATFORMS\n  ruby\n\nDEPENDENCIES\n  a (~> 1.2)\n\nCHECKSUMS\n  a (V-x86_64-linux) sha256=V\n  b (3.0.0) sha256=bb\n\nBUNDLED WITH\n   2.5.0\n",
  ],
  "pom.xml": [
    "g:a",
    '<?xml version="1.0"?>\n<project><artifactId>app</artifactId><version>3.0.0</version>\n<properties><java>17.0</java><a.version>V</a.version></properties>\n<dependencies><dependency><groupId>g</groupId><artifactId>a</artifactId><version>$\u007ba.version}</version></dependency></dependencies></project>',
  ],
  "web/pom.xml": [
    "org.apache.maven.plugins:a",
    "<project><build><plugins><plugin><artifactId>a</artifactId><version>V</version></plugin></plugins></build></project>",
  ],
  "build.gradle": ["g:a", "version = '3.0.0'\nrepositories { mavenCentral() }\ndependencies {\n  api 'g:a:V'\n}\n"],
  "map.gradle": ["g:a", "dependencies {\n  api group: 'g', name: 'a', version: 'V'\n}\n"],
  "build.gradle.kts": ["g:a", 'val a = "V"\nval b = "3.0.0"\ndependencies {\n  api(platform("g:a:$a"))\n}\n'],
  "settings.gradle.kts": ["g.a", 'plugins {\n  id("g.a") version "V"\n}\n'],
  "gradle/libs.versions.toml": [
    "g:a",
    '[versions]\na = "V"\nsdk = "3.0.0"\n[libraries]\na = { module = "g:a", version.ref = "a" }\nb = "g:b:5.0.0"\n',
  ],
  "gradle-wrapper.properties": ["gradle", "distributionUrl=https\\://one.test/gradle-V-bin.zip\n"],
  "gradle.lockfile": ["g:a", "# generated\ng:a:V=compileClasspath,runtimeClasspath\nempty=\n"],
  "app.csproj": [
    "A",
    '<Project Sdk="S"><PropertyGroup><Version>3.0.0</Version></PropertyGroup>\n<ItemGroup><PackageReference Include="A" Version="V" PrivateAssets="all" /></ItemGroup></Project>',
  ],
  "Directory.Packages.props": [
    "A",
    '<Project><PropertyGroup><AVersion>V</AVersion></PropertyGroup><ItemGroup><PackageVersion Include="A"><Version>$(AVersion)</Version></PackageVersion></ItemGroup></Project>',
  ],
  "packages.config": ["A", '<packages><package id="A" version="V" /></packages>'],
  ".config/dotnet-tools.json": ["a", '{"version":1,"tools":{"a":{"version":"V","commands":["a"]}}}'],
  "packages.lock.json": ["a", '{"dependencies":{"net8.0":{"A":{"type":"Direct","resolved":"V","contentHash":"V"}}}}'],
};

type Path = keyof typeof files;

const file = (path: Path, edit?: [string, string]) => bumped(path, files[path][1] ?? "", edit);
const paths = Object.keys(files) as Path[];

test.each(paths)("a patch step in %s is eligible, however it is saved", (path) => {
  const [name, template = ""] = files[path];

  for (const saved of [template, `\uFEFF${template.replaceAll("\n", "\r\n")}`]) {
    expect(evaluateUpgrade([bumped(path, saved)])).toMatchObject({ steps: [{ name, kind: "patch" }], reasons: [] });
  }
});

test.each(paths)("%s takes no major step, downgrade or pre-release", (path) => {
  const prerelease = /gem/i.test(path) ? "1.2.4.rc1" : "1.2.4-rc1";

  expect(["2.0.0", "1.2.2", prerelease].map((to) => codes(file(path, ["1.2.4", to])))).toEqual([
    ["major"],
    ["downgrade"],
    ["pre-release"],
  ]);
});

test.each<[Path, string, string, string]>([
  [".github/workflows/ci.yml", "contents: read", "contents: write", "manifest-changed"],
  [".github/workflows/ci.yml", "on: push", "on: pull_request_target", "manifest-changed"],
  [".github/workflows/ci.yml", "      - run", "      - run: sh x\n      - run", "manifest-changed"],
  [".github/workflows/ci.yml", "      - run", "      - uses: o/a@v1.2.4\n      - run", "manifest-changed"],
  [".github/workflows/ci.yml", "v3.0.0", "v3.0.1", "manifest-changed"],
  [".github/workflows/ci.yml", "v4.0.0", "v4.0.1", "manifest-changed"],
  [".github/workflows/ci.yml", "o/a", "mallory/a", "changed-source"],
  [".github/workflows/ci.yml", "o/a", "o/a/other", "changed-source"],
  [".github/workflows/ci.yml", "v1.2.4", "refs/pull/1/head", "changed-source"],
  [".github/workflows/ci.yml", "v1.2.4", "main", "unknown-step"],
  [".github/workflows/ci.yml", "v4.0.0\n", "v4.0.0\n---\non: push\n", "unreadable"],
  [".github/workflows/call.yml", "4'\n", "4'\n    secrets: inherit\n", "manifest-changed"],
  ["setup/action.yml", "//a", "//two.test/a", "changed-source"],
  [".pre-commit-config.yaml", "id: lint", "id: lint\n    entry: sh x", "manifest-changed"],
  [".pre-commit-config.yaml", "one.test", "two.test", "manifest-changed"],
  ["Dockerfile", "USER app", "USER root", "manifest-changed"],
  ["Dockerfile", "USER app", "RUN sh x\nUSER app", "manifest-changed"],
  ["Dockerfile", "3.0.0", "3.0.1", "manifest-changed"],
  ["Dockerfile", "one.test", "two.test", "changed-source"],
  ["Dockerfile", "-slim", "-other", "unknown-step"],
  ["Dockerfile", "-slim", `-slim@sha256:${"a".repeat(64)}`, "changed-source"],
  ["ci.dockerfile", "syntax=a", "syntax=mallory/a", "changed-source"],
  ["compose.yaml", "    ports", "    privileged: true\n    ports", "manifest-changed"],
  ["compose.yaml", "    ports", "    command: sh x\n    ports", "manifest-changed"],
  ["compose.yaml", '"a:', '"two.test/a:', "changed-source"],
  ["Gemfile", "false", 'false; system("x")', "manifest-changed"],
  ["Gemfile", '1.2.4"', '1.2.4#{system("x")}"', "manifest-changed"],
  ["Gemfile", "require:", 'git: "https://two.test", require:', "manifest-changed"],
  ["Gemfile", "one.test", "two.test", "manifest-changed"],
  ["Gemfile", "3.0.0", "3.0.1", "manifest-changed"],
  ["Gemfile", 'gem "b"', 'gem "c"', "manifest-changed"],
  ["a.gemspec", "end", "  s.extensions = ['x']\nend", "manifest-changed"],
  ["Gemfile.lock", "one.test", "two.test", "new-source"],
  ["Gemfile.lock", "    b (3.0.0)\n", "    b (3.0.0)\n  remote: https://two.test/\n", "new-source"],
  ["Gemfile.lock", "    b (3.0.0)\n", "\nGIT\n  remote: https://two.test/b\n  specs:\n    b (3.0.0)\n", "new-source"],
  ["Gemfile.lock", "    b (3.0.0)\n", "    b (3.0.0)\n    c (1.0.0)\n", "lockfile-changed"],
  ["Gemfile.lock", "PLATFORMS", "PLUGIN SOURCE\n  remote: x\n\nPLATFORMS", "lockfile-changed"],
  ["Gemfile.lock", "=bb", "=cc", "changed-checksum"],
  ["Gemfile.lock", "3.0.0", "4.0.0", "major"],
  ["Gemfile.lock", "2.5.0", "4.0.0", "major"],
  ["pom.xml", "</project>", "<repositories><repository/></repositories></project>", "manifest-changed"],
  ["pom.xml", "</dependency>", "<systemPath>/x</systemPath></dependency>", "manifest-changed"],
  ["pom.xml", "3.0.0", "3.0.1", "manifest-changed"],
  ["pom.xml", "17.0", "17.1", "manifest-changed"],
  ["pom.xml", "1.2.4", "[1.2.4,)", "manifest-changed"],
  ["pom.xml", ">g<", ">mallory<", "manifest-changed"],
  ["pom.xml", '"1.0"', '"1.0" encoding="UTF-7"', "manifest-changed"],
  ["pom.xml", "<project>", "<!DOCTYPE project><project>", "unreadable"],
  ["web/pom.xml", "</plugin>", "<executions><execution/></executions></plugin>", "manifest-changed"],
  ["web/pom.xml", "1.2.4", "1.2.4<a/>", "manifest-changed"],
  ["build.gradle", "mavenCentral()", "maven { url 'https://two.test' }", "manifest-changed"],
  ["build.gradle", "1.2.4'", "1.2.4'; 'sh x'.execute()", "manifest-changed"],
  ["build.gradle", "3.0.0", "3.0.1", "manifest-changed"],
  ["build.gradle.kts", "3.0.0", "3.0.1", "manifest-changed"],
  ["gradle/libs.versions.toml", "3.0.0", "3.0.1", "manifest-changed"],
  ["gradle/libs.versions.toml", "g:b", "mallory:b", "changed-source"],
  ["gradle/libs.versions.toml", "5.0.0", "6.0.0", "major"],
  ["gradle-wrapper.properties", "one.test", "two.test", "manifest-changed"],
  ["gradle.lockfile", "empty", "g:b:1.0.0=runtimeClasspath\nempty", "lockfile-changed"],
  ["app.csproj", "</Project>", '<Target Name="x"><Exec Command="sh x" /></Target></Project>', "manifest-changed"],
  ["app.csproj", "</Version>", "</Version><RestoreSources>https://two.test</RestoreSources>", "manifest-changed"],
  ["app.csproj", ' PrivateAssets="all"', "", "manifest-changed"],
  ["app.csproj", "3.0.0", "3.0.1", "manifest-changed"],
  ["app.csproj", "1.2.4", "1.*", "manifest-changed"],
  [".config/dotnet-tools.json", '["a"]', '["b"]', "changed-source"],
])("%s with %j turned into %j is refused: %s", (path, old, next, code) => {
  expect(codes(file(path, [old, next]))).toContain(code);
});

const [OLD, NEW] = ["a".repeat(40), "b".repeat(40)];

test.each([
  [`${OLD} # v1.2.3`, `${NEW} # v1.3.0`, []],
  [`${OLD}  # tag=v1.2.3 (mine)`, `${NEW}  # tag=v1.2.4 (mine)`, []],
  [`${OLD} # v1.2.3`, `${NEW} # v2.0.0`, ["major"]],
  [`${OLD} # v1`, `${NEW} # v1`, ["digest-only"]],
  [OLD, NEW, ["digest-only"]],
  [`${OLD} # main`, `${NEW} # main`, ["digest-only"]],
  [`${OLD} # v1`, `${NEW} # v1.2.4`, ["unknown-step"]],
  [`${OLD} # v1.2.3`, `${OLD} # v1.2.4`, ["unknown-step"]],
  [`${OLD} # v1.2.3`, "v1.2.4 # v1.2.4", ["changed-source"]],
  ["v1.2.3 # v1.2.3", "v2.0.0 # v1.2.4", ["major"]],
])("a pinned action or hook, from %s to %s: %j", (from, to, expected) => {
  const workflow = (ref: string) => `jobs:\n  a:\n    steps:\n    - uses: o/a@${ref}\n`;
  const hooks = (ref: string) => `repos:\n- repo: https://one.test/a\n  rev: ${ref}\n`;

  expect(codes(edited(".github/workflows/a.yml", workflow(from), workflow(to)))).toEqual(expected);
  expect(codes(edited(".pre-commit-config.yaml", hooks(from), hooks(to)))).toEqual(expected);
});

test("an image's digest may change only with its tag", () => {
  const from = (tag: string, digit: string) => `FROM a:${tag}@sha256:${digit.repeat(64)}\n`;
  const step = (tag: string) => codes(edited("Dockerfile", from("1.2", "a"), from(tag, "b")));

  expect([step("1.3"), step("1.2")]).toEqual([[], ["digest-only"]]);
});

test("no character can be slipped into a workflow or a script, outside a version", async () => {
  const scripts = paths.filter((path) => /\.ya?ml$|ockerfile$|Gemfile$|gemspec$|\.gradle/.test(path));
  const property = fc.property(
    fc.constantFrom(...scripts),
    fc.nat(),
    fc.constantFrom(..."x;$`\\\n#&*"),
    (path, at, added) => {
      const { before = "", after = "" } = file(path);
      const position = at % after.length;

      expect(codes(edited(path, before, after.slice(0, position) + added + after.slice(position)))).not.toEqual([]);
    },
  );

  await fc.assert(property, { seed: 1, numRuns: 600 });
});

test("the steps are listed even where more than versions differ", () => {
  const { steps } = evaluateUpgrade([file(".github/workflows/ci.yml", ["on: push", "on: [push]\nenv: {}"])]);

  expect(steps).toEqual([{ ecosystem: "actions", name: "o/a", from: "v1.2.3", to: "v1.2.4", kind: "patch" }]);
});
