import { existsSync } from "node:fs";
import { appendFile, copyFile, mkdir } from "node:fs/promises";
import { devNull } from "node:os";
import { join } from "node:path";
import type { JobKind, Me } from "../../worker/contract.ts";
import { messageOf } from "../local/errors.ts";
import { writeFiles } from "../local/files.ts";
import { type GitSetting, gitWith } from "../local/git.ts";
import type { Clone, Target } from "./clone.ts";

/**
 * An agent obeys these as it starts, and runs the hooks and servers that they name without asking. The author of a
 * change must not set up its reviewer, so a review's worktree leaves them out.
 */
const AGENT_SETTINGS = [
  ...[".agents", ".claude", ".codex", ".cursor", ".gemini", ".opencode", ".pi"],
  ...[".mcp.json", "opencode.json", "opencode.jsonc", "/.env"],
  ...["AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md"],
];

/** The checkout's settings that say who commits, and how GitHub is reached. */
const FOR_PUSHING = /^(user|credential|http|url|gpg)\.|^(commit\.gpgsign|core\.sshcommand)$/;
/** Git adds to these lists with each value, and empties one on an empty value. */
const LIST = /\.(helper|extraheader)$/;

const PRE_PUSH = `#!/bin/sh
while read -r _ commit ref remote_commit; do
  if [ "$ref" != "$(git config pullwire.ref)" ]; then
    echo "This job may push only to its pull request's branch." >&2
    exit 1
  fi
  if ! git merge-base --is-ancestor "$remote_commit" "$commit" 2>/dev/null; then
    echo "This job may only add commits to the branch. Merge, and do not rebase or amend." >&2
    exit 1
  fi
done
`;

const CHECKOUT_TIMEOUT_MS = 10 * 60_000;

interface WorktreeOptions {
  path: string;
  kind: JobKind;
  target: Target;
  /** The agent's, so that git sees the files as the agent's git will. */
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
}

/**
 * A job's files, in a repository of its own that borrows the clone's objects. One made by `git worktree` would share
 * the clone's credentials, hooks and branches.
 */
export class Worktree {
  readonly #gitFolder: string;
  readonly #options: WorktreeOptions;

  constructor(options: WorktreeOptions) {
    this.#gitFolder = join(options.path, ".git");
    this.#options = options;
  }

  /** `baseSha` is the tip of the base branch. The clone has it, and the head. */
  async create(clone: Clone, baseSha: string, identity: Me): Promise<void> {
    const { path, kind, target, signal } = this.#options;
    await mkdir(path, { recursive: true });

    const [settings, { objects, shallow }] = await Promise.all([
      clone.settings(),
      clone.paths(),
      this.#git("init", "--quiet", "--template="),
    ]);
    if (settings.some(([key]) => key.endsWith(".promisor"))) await clone.fetchContents(target.headSha, baseSha, signal);

    writeFiles(this.#gitFolder, { "objects/info/alternates": `${objects}\n` });
    if (existsSync(shallow)) await copyFile(shallow, join(this.#gitFolder, "shallow"));
    await this.#git("update-ref", `refs/remotes/origin/${target.baseRef}`, baseSha);

    if (kind === "review") await this.#checkOutForReview(identity);
    else await this.#checkOutForFix(settings, clone, identity);
  }

  /** Whether the agent has this commit on a branch, as it does one that it pushed. */
  async has(sha: string): Promise<boolean> {
    return Boolean(await this.#git("branch", "--contains", sha).catch(() => ""));
  }

  async #checkOutForReview({ github }: Me): Promise<void> {
    const { repo, number, headSha } = this.#options.target;
    const url = `${github}/${repo}.git`;

    // Pullwire's tools know the repository by this address. A fetch from it, as the review's task advises, stays here.
    await this.#configure([
      ["remote.origin.url", url],
      ["remote.origin.pushurl", devNull],
      [`url.${this.#options.path}.insteadof`, url],
      ["core.sparsecheckout", "true"],
    ]);
    const patterns = ["/*", ...AGENT_SETTINGS.map((name) => `!${name}`), ""];
    writeFiles(this.#gitFolder, { "info/sparse-checkout": patterns.join("\n") });

    await this.#git("update-ref", `refs/pull/${number}/head`, headSha);
    await this.#git("checkout", "--quiet", "--detach", headSha);
  }

  async #checkOutForFix(settings: GitSetting[], clone: Clone, { login }: Me): Promise<void> {
    const { headSha, headRef, headRepo, fork } = this.#options.target;
    if (!headRepo) throw new Error("The pull request's fork is deleted, so there is no branch to push to.");

    const [, url = ""] = settings.find(([key]) => key === `remote.${clone.remote}.url`) ?? [];
    const pushUrl = settings.find(([key]) => key === `remote.${clone.remote}.pushurl`)?.[1];
    const remote = fork ? "fork" : "origin";
    const forkUrl = url.replace(/[\w-]+\/[\w.-]+\/?$/, `${headRepo}.git`);

    await this.#configure([
      ["user.name", login],
      ["user.email", `${login}@users.noreply.github.com`],
      ...settings.filter(([key]) => LIST.test(key) && FOR_PUSHING.test(key)).map(([key]): GitSetting => [key, ""]),
      ...settings.filter(([key]) => FOR_PUSHING.test(key)),
      ...remoteSettings("origin", url, pushUrl),
      ...(fork ? remoteSettings("fork", forkUrl) : []),
      [`branch.${headRef}.remote`, remote],
      [`branch.${headRef}.merge`, `refs/heads/${headRef}`],
      ["remote.pushdefault", remote],
      ["push.default", "upstream"],
      ["pull.rebase", "false"],
      ["pullwire.ref", `refs/heads/${headRef}`],
      // The person's own settings may name another folder, which would turn the hook off.
      ["core.hookspath", join(this.#gitFolder, "hooks")],
    ]);
    writeFiles(this.#gitFolder, { "hooks/pre-push": PRE_PUSH }, 0o700);

    await this.#git("update-ref", `refs/remotes/${remote}/${headRef}`, headSha);
    await this.#git("symbolic-ref", "HEAD", `refs/heads/${headRef}`);
    await this.#git("reset", "--quiet", "--hard", headSha);

    // A fix that could not be pushed would be paid for all the same. This sends nothing, and asks only for the right.
    await this.#git("push", "--dry-run", "--force", "--no-verify").catch((cause: unknown) => {
      throw new Error(`The runner's git credentials cannot push to ${headRepo}. ${messageOf(cause)}`, { cause });
    });
  }

  /** Writes the file itself, since `git config` would show a credential to `ps`. */
  #configure(settings: GitSetting[]): Promise<void> {
    const quote = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;

    const entries = settings.map(([key, value]) => {
      const [, section, subsection, name] = /^([^.]+)\.(?:(.*)\.)?([^.]+)$/.exec(key) ?? [];
      return `[${section}${subsection === undefined ? "" : ` ${quote(subsection)}`}]\n\t${name} = ${quote(value)}\n`;
    });
    return appendFile(join(this.#gitFolder, "config"), entries.join(""));
  }

  #git(...args: string[]): Promise<string> {
    const { path, env, signal } = this.#options;
    return gitWith({ env, signal, timeout: CHECKOUT_TIMEOUT_MS }, path, ...args);
  }
}

function remoteSettings(name: string, url: string, pushUrl?: string): GitSetting[] {
  const settings: GitSetting[] = [
    [`remote.${name}.url`, url],
    [`remote.${name}.fetch`, `+refs/heads/*:refs/remotes/${name}/*`],
  ];
  return pushUrl ? [...settings, [`remote.${name}.pushurl`, pushUrl]] : settings;
}
