import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { readGit } from "./git.ts";

let root: string;
let repo: string;
let tripwire: string;

const gitIn = (cwd: string, ...args: string[]) =>
  execFileSync("git", ["-c", "user.name=alice", "-c", "user.email=alice@example.com", ...args], {
    cwd,
    encoding: "utf8",
    stdio: "pipe",
  });
const git = (...args: string[]) => gitIn(repo, ...args);
const read = (line: string, cwd = repo) => readGit(line.split(" "), cwd);

/** Every file under the root with its time: any write, the tripwire's too, changes this. */
const files = () =>
  readdirSync(root, { recursive: true, encoding: "utf8" }).map(
    (name) => `${name} ${statSync(join(root, name)).mtimeMs}`,
  );

beforeEach(() => {
  root = mkdtempSync(join(tmpdir(), "pullwire-git-"));
  repo = join(root, "repo");
  tripwire = join(root, "tripwire");
  writeFileSync(tripwire, `#!/bin/sh\ntouch "${root}/ran"\n`, { mode: 0o755 });

  mkdirSync(repo);
  writeFileSync(join(repo, ".gitattributes"), "*.txt diff=own filter=a=b\n");
  writeFileSync(join(repo, "a.txt"), "one\n");
  writeFileSync(join(repo, "touched.txt"), "same\n");
  git("init", "--initial-branch=main");
  git("add", ".");
  git("commit", "--message=Start");
  writeFileSync(join(repo, "a.txt"), "two\n");
  utimesSync(join(repo, "touched.txt"), 1, 1);
});

afterEach(() => {
  vi.unstubAllEnvs();
  rmSync(root, { recursive: true });
});

test.each([
  ["status --short", " M a.txt"],
  ["diff HEAD -U0 -- a.txt", "-one\n+two"],
  ["log -n 1 --format=%s", "Start"],
  ["show HEAD:a.txt", "one"],
  ["blame -L 1,1 HEAD -- a.txt", "alice"],
  ["grep -n two", "a.txt:1:two"],
  ["grep three", "(exit code 1)"],
  ["rev-parse --abbrev-ref HEAD", "main"],
])("git %s answers", async (line, expected) => {
  expect(await read(line)).toContain(expected);
});

test("git's own error is passed on", async () => {
  await expect(read("show nowhere")).rejects.toThrow(/unknown revision/);
});

test.each([
  "commit --all --message=x",
  "config user.name x",
  "-c core.pager=cat log",
  "-C .. status",
  "st",
  "constructor",
  "diff --output=out",
  "diff --out=out",
  "log --output out",
  "log -S -- --output=out",
  "diff --ext-diff",
  "show --textconv HEAD:a.txt",
  "diff --no-index a.txt touched.txt",
  "grep -nOcat one",
  "grep --open-files-in-pager one",
  "log --show-signature",
  "log --format=%G?",
  "log --remerge-diff",
  "log --help",
  "status --verbose",
])("git %s is refused", async (line) => {
  const before = files();

  await expect(read(line)).rejects.toThrow(/is not allowed/);
  expect(files()).toEqual(before);
});

const READS = [
  "status",
  "diff",
  "diff HEAD --stat",
  "log -p",
  "log -L1,1:a.txt",
  "show",
  "blame a.txt",
  "ls-files --modified",
];

async function expectInert(cwd = repo) {
  const before = files();
  for (const line of READS) await read(line, cwd);
  expect(files()).toEqual(before);
}

test.each(["diff.external", "diff.own.command", "diff.own.textconv", "filter.a=b.clean", "core.fsmonitor"])(
  "the program in %s is not run, though plain git runs it",
  async (key) => {
    git("config", key, tripwire);
    await expectInert();

    git("diff");
    expect(readdirSync(root)).toContain("ran");
  },
);

test("a required filter, a pager, an alias and a hook neither run nor stop a read", async () => {
  for (const key of ["filter.a=b.process", "core.pager", "pager.log"]) git("config", key, tripwire);
  git("config", "filter.a=b.required", "true");
  git("config", "alias.status", `!${tripwire}`);
  writeFileSync(join(repo, ".git/hooks/post-index-change"), `#!/bin/sh\n${tripwire}\n`, { mode: 0o755 });

  await expectInert();
});

test("git's environment variables are not inherited", async () => {
  vi.stubEnv("GIT_EXTERNAL_DIFF", tripwire);
  vi.stubEnv("GIT_TRACE", join(root, "trace"));

  await expectInert();
});

test("a signed commit does not start the verifier", async () => {
  const signature = "gpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----";
  writeFileSync(join(root, "commit"), git("cat-file", "commit", "HEAD").replace("\n\n", `\n${signature}\n\n`));
  git("update-ref", "HEAD", git("hash-object", "-w", "-t", "commit", join(root, "commit")).trim());
  git("config", "gpg.program", tripwire);
  git("config", "log.showSignature", "true");
  git("config", "format.pretty", "%h %G?");
  await expectInert();

  git("log");
  expect(readdirSync(root)).toContain("ran");
});

test("a submodule's filter is not run", async () => {
  const inner = join(repo, "inner");
  git("clone", ".", inner);
  git("add", "inner");
  gitIn(inner, "config", "filter.a=b.clean", tripwire);
  writeFileSync(join(inner, "a.txt"), "two\n");
  git("config", "diff.submodule", "diff");
  await expectInert();

  git("status");
  expect(readdirSync(root)).toContain("ran");
});

test("a partial clone fetches nothing", async () => {
  git("config", "uploadpack.allowFilter", "true");
  gitIn(root, "clone", "--filter=blob:none", "--no-checkout", `file://${repo}`, "partial");
  const before = files();

  await expect(read("show HEAD:a.txt", join(root, "partial"))).rejects.toThrow();
  expect(files()).toEqual(before);
});
