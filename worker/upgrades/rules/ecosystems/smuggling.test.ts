import { describe, expect, test } from "vitest";
import { bumped, codes, codesOf } from "../../../../test/support/bumped.ts";
import { ECOSYSTEMS, type EcosystemName } from "../../../core/upgrade-policy.ts";
import { evaluateUpgrade } from "../upgrade.ts";

/** A manifest with a patch step at `V`, and three things to put in place of its `¶`. */
interface Smuggling {
  path: string;
  text: string;
  script: string;
  source: string;
  permission: string;
}

const cases: Record<EcosystemName, Smuggling> = {
  actions: {
    path: ".github/workflows/ci.yml",
    text: "jobs:\n  a:\n    steps:\n      - uses: o/a@vV\n¶",
    script: "      - run: sh x\n",
    source: "    container: two.test/a\n",
    permission: "permissions: write-all\n",
  },
  bundler: {
    path: "Gemfile",
    text: 'gem "a", "V"\n¶',
    script: 'system("sh x")\n',
    source: 'source "https://two.test"\n',
    permission: "Bundler.settings.set_local(:ssl_verify_mode, 0)\n",
  },
  cargo: {
    path: "Cargo.toml",
    text: '[dependencies]\na = "V"\n[package]\nname = "app"\n¶',
    script: 'build = "x.rs"\n',
    source: '[patch.crates-io]\na = { git = "https://two.test/a" }\n',
    permission: '[lints.rust]\nunsafe_code = "allow"\n',
  },
  docker: {
    path: "Dockerfile",
    text: "FROM a:V\n¶",
    script: "RUN sh x\n",
    source: "COPY --from=two.test/a:1.0.0 / /\n",
    permission: "USER root\n",
  },
  go: {
    path: "go.mod",
    text: "module m\nrequire one.test/a vV\n¶",
    script: "tool one.test/a/x\n",
    source: "replace one.test/a => two.test/a v1.2.4\n",
    permission: "godebug tarinsecurepath=1\n",
  },
  gradle: {
    path: "build.gradle.kts",
    text: 'dependencies {\n  api("g:a:V")\n}\n¶',
    script: 'exec { commandLine("sh", "x") }\n',
    source: 'repositories { maven("https://two.test") }\n',
    permission: "configurations.all { resolutionStrategy.disableDependencyVerification() }\n",
  },
  maven: {
    path: "pom.xml",
    text: "<project><dependencies><dependency><artifactId>a</artifactId><version>V</version></dependency></dependencies>¶</project>",
    script: "<build><plugins><plugin><artifactId>exec-maven-plugin</artifactId></plugin></plugins></build>",
    source: "<repositories><repository><url>https://two.test</url></repository></repositories>",
    permission: "<properties><enforcer.skip>true</enforcer.skip></properties>",
  },
  npm: {
    path: "package.json",
    text: '{"dependencies":{"a":"^V"}¶}',
    script: ',"scripts":{"postinstall":"sh x"}',
    source: ',"overrides":{"a":"github:mallory/a"}',
    permission: ',"trustedDependencies":["a"]',
  },
  nuget: {
    path: "app.csproj",
    text: '<Project><ItemGroup><PackageReference Include="A" Version="V" /></ItemGroup>¶</Project>',
    script: "<PropertyGroup><PreBuildEvent>sh x</PreBuildEvent></PropertyGroup>",
    source: "<PropertyGroup><RestoreSources>https://two.test</RestoreSources></PropertyGroup>",
    permission: "<PropertyGroup><AllowUnsafeBlocks>true</AllowUnsafeBlocks></PropertyGroup>",
  },
  "pre-commit": {
    path: ".pre-commit-config.yaml",
    text: "repos:\n- repo: https://one.test/a\n  rev: vV\n  hooks:\n  - id: lint\n¶",
    script: "    entry: sh x\n",
    source: "    additional_dependencies: [git+https://two.test/b]\n",
    permission: "    language: system\n",
  },
  python: {
    path: "pyproject.toml",
    text: '[project]\ndependencies = ["a==V"]\n¶',
    script: '[build-system]\nbuild-backend = "x"\nbackend-path = ["."]\n',
    source: '[tool.uv.sources]\na = { url = "https://two.test/a.whl" }\n',
    permission: '[tool.uv]\nallow-insecure-host = ["one.test"]\n',
  },
};

describe.each(ECOSYSTEMS)("an upgrade for %s", (ecosystem) => {
  const { path, text, ...smuggled } = cases[ecosystem];
  const honest = bumped(path, text.replace("¶", ""));
  const widest = { actions: true, rules: [{ packages: ["*"], allow: "zero-minor" as const }] };
  const withText = (after = "") => codesOf(evaluateUpgrade([{ ...honest, after }]), widest);

  test("merges when it is honest", () => {
    expect(evaluateUpgrade([honest])).toMatchObject({ steps: [{ ecosystem, kind: "patch" }], reasons: [] });
  });

  test.each(Object.entries(smuggled))("is refused with a %s, under the widest policy", (_kind, added) => {
    expect(withText(bumped(path, text.replace("¶", added)).after)).toEqual(["manifest-changed"]);
  });

  test("is refused with a major step, under the widest policy", () => {
    expect(withText(honest.after?.replace("1.2.4", "2.0.0"))).toEqual(["major"]);
  });

  test("is refused where it makes its file executable, or brings another", () => {
    expect(codes({ ...honest, mode: "100755" })).toEqual(["file-mode"]);
    expect(codes(honest, { ...honest, path: "install.sh" })).toEqual(["other-files"]);
  });
});
