import { execFile } from "node:child_process";
import { cp, mkdir, mkdtemp, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, test } from "vitest";
import { manifest, packageRoot } from "../../client/cli/package.ts";
import { Cast } from "../../sandbox/demo/actor.ts";
import { PiHome } from "../pi/home.ts";
import { Launched } from "../support/process.ts";

const scratch = await mkdtemp(join(tmpdir(), "pullwire-package-"));
const source = join(scratch, "source");
afterAll(() => rm(scratch, { recursive: true, force: true }));

const run = (cwd: string, command: string, ...args: string[]) => promisify(execFile)(command, args, { cwd });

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
});

test.concurrent.for([
  ["a tarball", join(scratch, `pullwire-${manifest.version}.tgz`)],
  ["a git URL", `git+${pathToFileURL(source)}`],
])("installed from %s, it serves the main job to Pi", { timeout: 480_000 }, async ([name, spec], context) => {
  const { expect, onTestFinished } = context;
  const folder = join(scratch, name);
  await mkdir(folder);
  await writeFile(join(folder, "package.json"), "{}");
  await run(folder, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", "--loglevel=error", spec);

  const command = join(folder, "node_modules", ".bin", "pullwire");
  const server = new Launched(command, ["serve", "--json", "--port", "0", "--state", join(folder, "state")]);
  onTestFinished(() => server.end());
  const { url, github, users } = JSON.parse((await server.printed(/.*\n/))[0]);

  const home = await PiHome.create();
  onTestFinished(() => home.close());
  await home.run(["install", join(folder, "node_modules", "pullwire")]);
  const pi = await home.start({ extensions: [], env: { PULLWIRE_URL: url, PULLWIRE_TOKEN: users.alice.token } });
  expect(JSON.stringify(await pi.request("get_commands"))).toContain("skill:monitor-pr");

  const pull = await new Cast({ url: github, users }).actor("alice").openPull();
  await pi.call("pr_monitor", { action: "start", ...pull.ref });
  await pull.check("lint", "failure");
  await pi.message(/lint/);

  await pull.push({ "fix.txt": "fixed\n" });
  await pull.check("lint", "success");
  await expect.poll(() => pull.labels()).toContain("ready-for-human-review");
});
