import { execFile } from "node:child_process";
import { devNull } from "node:os";
import { readOnlyArguments } from "./git-arguments.ts";

const TIMEOUT_MS = 60_000;
const MAX_OUTPUT_BYTES = 32 * 1024 * 1024;

/** Overrides for the settings that would make a reading command write a file or start a program. */
const INERT_SETTINGS: [string, string][] = [
  ["core.fsmonitor", "false"],
  ["core.hooksPath", devNull],
  ["diff.autoRefreshIndex", "false"],
  ["diff.submodule", "short"],
  ["status.submoduleSummary", "false"],
  ["submodule.recurse", "false"],
  ["log.showSignature", "false"],
  ["gpg.program", devNull],
  ["gpg.ssh.program", devNull],
  ["gpg.x509.program", devNull],
];

const INERT_ENVIRONMENT = {
  GIT_OPTIONAL_LOCKS: "0",
  // A partial clone fetches what it lacks. Older versions of git know only the second of these.
  GIT_NO_LAZY_FETCH: "1",
  GIT_ALLOW_PROTOCOL: "none",
  GIT_TRACE2: "0",
  GIT_TRACE2_EVENT: "0",
  GIT_TRACE2_PERF: "0",
};

/** Runs a git command that writes nothing and starts no other program, whatever the repository configures. */
export async function readGit(args: string[], cwd: string, signal?: AbortSignal): Promise<string> {
  const checked = readOnlyArguments(args);
  const filters = await filterOverrides(cwd, signal);

  return git(checked, [...INERT_SETTINGS, ...filters], cwd, signal);
}

/** Git has no switch for the filters that it runs on working files, so each is emptied by name. */
async function filterOverrides(cwd: string, signal?: AbortSignal): Promise<[string, string][]> {
  const names = await git(["config", "--list", "--name-only", "--null"], [], cwd, signal);

  return names
    .split("\0")
    .filter((name) => name.startsWith("filter."))
    .map((name) => [name, ""]);
}

function git(args: string[], settings: [string, string][], cwd: string, signal?: AbortSignal): Promise<string> {
  const options = { cwd, signal, env: environment(settings), timeout: TIMEOUT_MS, maxBuffer: MAX_OUTPUT_BYTES };

  return new Promise((resolve, reject) => {
    const child = execFile("git", ["--no-pager", ...args], options, (error, stdout, stderr) => {
      if (!error) resolve(stdout);
      // These are answers: no match, not an ancestor, whitespace errors.
      else if (typeof error.code === "number" && !stderr) resolve(`${stdout}(exit code ${error.code})`);
      else reject(new Error(stderr.trim() || `git ${args[0]} did not finish: ${error.message}`));
    });
    child.stdin?.end();
  });
}

function environment(settings: [string, string][]): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("GIT_"));
  // Unlike `-c`, these carry a key that has `=` in it.
  const overrides = settings.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, value],
  ]);

  return {
    ...Object.fromEntries([...inherited, ...overrides]),
    ...INERT_ENVIRONMENT,
    GIT_CONFIG_COUNT: String(settings.length),
  };
}
