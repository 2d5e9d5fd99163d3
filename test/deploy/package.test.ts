import { execFile } from "node:child_process";
import { existsSync, globSync, readFileSync } from "node:fs";
import { cp, mkdir, mkdtemp, rm, symlink, writeFile } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { manifest, packageRoot } from "../../client/cli/package.ts";
import { Cast } from "../../sandbox/demo/actor.ts";
import { PiHome } from "../pi/home.ts";
import { Launched } from "../support/process.ts";
import { ended, Team } from "./team.ts";

const SLOW = { timeout: 480_000 };

const scratch = await mkdtemp(join(tmpdir(), "pullwire-package-"));
const source = join(scratch, "source");
const tarball = join(scratch, `pullwire-${manifest.version}.tgz`);
const prefix = join(scratch, "global");
const installed = join(prefix, "lib", "node_modules", "pullwire");
afterAll(() => rm(scratch, { recursive: true, force: true, maxRetries: 3 }));

const run = (cwd: string, command: string, ...args: string[]) => promisify(execFile)(command, args, { cwd });
const npmInstall = (cwd: string, ...args: string[]) =>
  run(cwd, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", "--loglevel=error", ...args);

// Packing rebuilds dist/, so it happens in a copy, which also holds what is not committed yet.
beforeAll(async () => {
  const generated = /^(node_modules|dist|\.git|\.pullwire|\.wrangler)$/;
  await cp(packageRoot, source, { recursive: true, filter: (path) => !generated.test(relative(packageRoot, path)) });

  const identity = ["-c", "user.name=alice", "-c", "user.email=alice@example.com", "-c", "commit.gpgSign=false"];
  await run(source, "git", "init", "--quiet");
  await run(source, "git", "add", ".");
  await run(source, "git", ...identity, "commit", "--quiet", "--message=Release");

  await symlink(join(packageRoot, "node_modules"), join(source, "node_modules"));
  await run(source, "npm", "pack", "--pack-destination", scratch);
  await npmInstall(scratch, "--global", "--prefix", prefix, tarball);
}, SLOW.timeout);

/** Starts that command's server, and has Pi, with the extension from `spec`, take a pull request to ready. */
async function servesTheMainJob(command: string, spec: string, env = {}): Promise<void> {
  const state = await mkdtemp(join(scratch, "state-"));
  const server = new Launched(command, ["serve", "--json", "--port", "0", "--state", state]);
  onTestFinished(() => server.end());
  const { url, github, users } = JSON.parse((await server.printed(/.*\n/))[0]);
  expect(await servedVersion(url)).toBe(manifest.version);

  const home = await PiHome.create();
  onTestFinished(() => home.close());
  await home.run(["install", spec], { env });
  const pi = await home.start({ extensions: [], env: { PULLWIRE_URL: url, PULLWIRE_TOKEN: users.alice.token } });
  expect(JSON.stringify(await pi.request("get_commands"))).toContain("skill:monitor-pr");

  const pull = await new Cast({ url: github, users }).actor("alice").openPull();
  await pi.call("pr_monitor", { action: "start", ...pull.ref });
  await pull.check("lint", "failure");
  await pi.message(/lint/);

  await pull.push({ "fix.txt": "fixed\n" });
  await pull.check("lint", "success");
  await expect.poll(() => pull.labels()).toContain("ready-for-human-review");
}

/** Installs the client from that server, and asks it for its version. */
async function servedVersion(url: string): Promise<string> {
  const folder = await mkdtemp(join(scratch, "client-"));
  await npmInstall(folder, "--global", "--prefix", folder, "--allow-remote=all", `${url}/pullwire.tgz`);

  return (await run(folder, join(folder, "bin", "pullwire"), "--version")).stdout.trim();
}

/** Pi has a home of its own, so its npm is pointed to this machine's registry and cache. */
const npmSettings = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => /^npm_config_(registry|proxy)/i.test(name))),
  npm_config_userconfig: process.env.npm_config_userconfig ?? join(homedir(), ".npmrc"),
  npm_config_cache: process.env.npm_config_cache ?? join(homedir(), ".npm"),
  npm_config_prefer_offline: "true",
};

test("installed from a tarball, it serves the main job to Pi", SLOW, async () => {
  await servesTheMainJob(join(prefix, "bin", "pullwire"), `npm:pullwire@file:${tarball}`, npmSettings);
});

test("installed from a git URL, it serves the main job to Pi", SLOW, async () => {
  const folder = join(scratch, "from-git");
  await mkdir(folder);
  await writeFile(join(folder, "package.json"), "{}");
  await npmInstall(folder, "--allow-git=root", `git+${pathToFileURL(source)}`);

  await servesTheMainJob(join(folder, "node_modules/.bin/pullwire"), join(folder, "node_modules/pullwire"));
});

test("Pi installs the extension from a git URL, without devDependencies", SLOW, async () => {
  const url = "https://git.example.com/acme/pullwire";
  const toTheCopy = { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: `url.${source}.insteadOf`, GIT_CONFIG_VALUE_0: url };

  await servesTheMainJob(join(prefix, "bin", "pullwire"), url, { ...npmSettings, ...toTheCopy });
});

test("it deploys a Worker that does the main job and gives out the client", SLOW, async () => {
  const team = await Team.create();
  const { alice, cloudflare } = team;
  team.main = join(prefix, "bin", "pullwire");

  const { code, stderr } = await ended(team.deploy(["--token"], { GITHUB_TOKEN: alice.token }));
  expect(code, stderr).toBe(0);
  expect(await servedVersion(cloudflare.workerUrl)).toBe(manifest.version);
  expect(Object.values(cloudflare.upload.modules).join()).not.toContain("LOCAL_SECRET");

  await team.addWebhook("acme/widgets");
  await team.asAlice(team.main, "login", cloudflare.workerUrl, "--with-token");
  const smoke = [join(packageRoot, "scripts", "smoke.ts"), "--repo", "acme/widgets", "--timeout", "40"];
  expect(await team.asAlice(...smoke)).toContain("The main job works");
});

test("it installs nothing that it has bundled, and keeps the licences of that", () => {
  const read = (file) => readFileSync(join(installed, file), "utf8");
  const bundled = [...read("dist/third-party-licenses.txt").matchAll(/^-{80}\n\n(\S+)/gm)].map(([, name]) => name);

  expect(bundled).toEqual(expect.arrayContaining(["commander", "hono", "@octokit/core"]));
  expect(Object.keys(JSON.parse(read("package.json")).dependencies).filter((name) => bundled.includes(name))).toEqual(
    [],
  );
  expect(["hono", "preact"].filter((name) => existsSync(join(installed, "node_modules", name)))).toEqual([]);
  expect(read("dist/web/third-party-licenses.txt")).toContain("\npreact ");
  expect(globSync("**/*.test.ts", { cwd: join(installed, "client") })).toEqual([]);
});
