import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { readCheckout, requireCleanAt } from "./checkout.ts";
import { repoAt } from "./remotes.ts";

const GITHUB = "https://github.com";

function checkout(remotes: Record<string, string> = { origin: "git@github.com:acme/widgets.git" }) {
  const directory = mkdtempSync(join(tmpdir(), "pullwire-checkout-"));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));

  const git = (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=alice", "-c", "user.email=alice@example.com", ...args], { cwd: directory })
      .toString()
      .trim();

  git("init", "--quiet", "--initial-branch=fix");
  writeFileSync(join(directory, "a.txt"), "1\n");
  git("add", ".");
  git("commit", "--quiet", "--message=Start");
  for (const [name, url] of Object.entries(remotes)) git("remote", "add", name, url);

  return { directory, git, sha: git("rev-parse", "HEAD") };
}

test.each([
  ["git@github.com:acme/widgets.git", GITHUB, "acme/widgets"],
  ["git@github.com:37signals/widgets.js", GITHUB, "37signals/widgets.js"],
  ["ssh://git@ssh.github.com:443/acme/widgets.git", GITHUB, "acme/widgets"],
  ["https://alice:secret@GitHub.com/acme/widgets/", GITHUB, "acme/widgets"],
  ["git@git.example.com:acme/widgets.git", "https://git.example.com", "acme/widgets"],
  ["https://github.com/acme/widgets.git", "https://git.example.com", undefined],
  ["https://gitlab.com/acme/widgets.git", GITHUB, undefined],
  ["github.com/acme/widgets", GITHUB, undefined],
  ["/srv/acme/widgets.git", GITHUB, undefined],
])("the remote %s, seen from %s, is %s", async (url, github, repo) => {
  expect(await repoAt(url, github)).toBe(repo);
});

describe("a checkout", () => {
  const fork = { origin: "git@github.com:alice/widgets.git", upstream: "https://github.com/acme/widgets" };

  test("of a fork opens pull requests upstream, even on a branch that started there", async () => {
    const { directory, git } = checkout(fork);
    git("config", "branch.fix.remote", "upstream");
    git("config", "branch.fix.merge", "refs/heads/main");

    const branch = { name: "fix", headRepo: "alice/widgets" };
    expect(await readCheckout(directory, GITHUB)).toEqual({ repo: "acme/widgets", branch });
  });

  test("follows the default that is chosen with gh, from then on", async () => {
    const { directory, git } = checkout(fork);
    expect((await readCheckout(directory, GITHUB)).repo).toBe("acme/widgets");
    git("config", "remote.origin.gh-resolved", "base");

    expect((await readCheckout(directory, GITHUB)).repo).toBe("alice/widgets");
  });

  test("expands a remote's shorthand", async () => {
    const { directory, git } = checkout({ origin: "https://short.example/acme/widgets" });
    git("config", "url.https://github.com/.insteadOf", "https://short.example/");

    expect((await readCheckout(directory, GITHUB)).repo).toBe("acme/widgets");
  });

  test("knows the pull request whose head it tracks", async () => {
    const { directory, git } = checkout();
    git("config", "branch.fix.merge", "refs/pull/12/head");

    expect((await readCheckout(directory, GITHUB)).branch?.pr).toBe(12);
  });

  test("is on the branch that its own worktree was last switched to", async () => {
    const { directory, git } = checkout();
    git("worktree", "add", "--quiet", "-b", "one", "linked");
    const branchOfLinked = async () => (await readCheckout(join(directory, "linked"), GITHUB)).branch?.name;
    expect(await branchOfLinked()).toBe("one");

    git("-C", "linked", "switch", "--quiet", "--create", "two");
    expect(await branchOfLinked()).toBe("two");
  });

  test("has no branch when detached", async () => {
    const { directory, git } = checkout();
    expect(await readCheckout(directory, GITHUB)).toHaveProperty("branch");
    git("checkout", "--quiet", "--detach");

    expect(await readCheckout(directory, GITHUB)).toEqual({ repo: "acme/widgets" });
  });

  test("with no remote on GitHub says so", async () => {
    const { directory } = checkout({ origin: "https://gitlab.com/acme/widgets.git" });

    await expect(readCheckout(directory, GITHUB)).rejects.toThrow("has no remote on github.com");
  });
});

describe("the check before a review", () => {
  test("passes only for that commit of that repository", async () => {
    const { directory, sha } = checkout();

    await expect(requireCleanAt(directory, GITHUB, "Acme/Widgets", sha)).resolves.toBeUndefined();
    await expect(requireCleanAt(directory, GITHUB, "acme/gadgets", sha)).rejects.toThrow("not of acme/gadgets");
    await expect(requireCleanAt(directory, GITHUB, "acme/widgets", "0".repeat(40))).rejects.toThrow(`is at ${sha}`);
    await expect(requireCleanAt(directory, GITHUB, "acme/widgets", "")).rejects.toThrow(`is at ${sha}`);
  });

  test.each(["a.txt", "new.txt"])("names an uncommitted %s, whatever git is set to hide", async (file) => {
    const { directory, git, sha } = checkout();
    git("config", "status.showUntrackedFiles", "no");
    writeFileSync(join(directory, file), "2\n");

    await expect(requireCleanAt(directory, GITHUB, "acme/widgets", sha)).rejects.toThrow(`changes: ${file}.`);
  });
});
