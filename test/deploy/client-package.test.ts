import { execFile } from "node:child_process";
import { hash } from "node:crypto";
import { globSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { manifest } from "../../client/cli/package.ts";
import { PiHome } from "../pi/home.ts";
import { Laptop } from "../support/laptop.ts";
import { ModelServer } from "../support/model-server.ts";
import { setUpAgent } from "../support/real-agents.ts";
import { startStack } from "../support/stack.ts";
import { listen } from "./runtime.ts";

const SLOW = { timeout: 180_000 };

const stack = await startStack();
const repo = await stack.createRepo();
const { install } = await (await fetch(`${stack.url}/api/client`)).json();

const askedOfRegistry = [];
const registry = createServer(({ url }, response) => askedOfRegistry.push(url) && response.writeHead(404).end());
const registryUrl = await listen(registry);
afterAll(() => Promise.all([stack.close(), registry.close()]));

/** A teammate who has pasted the dashboard's install command, and has a pull request checked out. */
async function teammate() {
  const [pull, { token }] = await Promise.all([repo.openPull(), stack.agent("alice")]);
  const laptop = await Laptop.create(stack, token);
  await laptop.checkOut(pull);

  const prefix = join(laptop.home, "npm");
  const npm = { npm_config_prefix: prefix, npm_config_registry: registryUrl, npm_config_update_notifier: "false" };
  const env = { ...laptop.env, ...npm, PATH: [join(prefix, "bin"), laptop.env.PATH].join(delimiter) };
  const shell = (line) => promisify(execFile)("sh", ["-c", line], { cwd: laptop.project, env });

  // As npm 12 has it.
  await shell(`npm_config_allow_remote=none ${install}`);
  const folder = join(prefix, "lib", "node_modules", "pullwire");

  const makeOlder = () => {
    const file = join(folder, "package.json");
    writeFileSync(file, readFileSync(file, "utf8").replace(manifest.version, "0.1.9"));
  };
  return { pull, laptop, env, shell, folder, makeOlder };
}

test("it installs from the server alone, in under 5 MB, with no script and with its licences", SLOW, async () => {
  const { shell, folder } = await teammate();
  const read = (file) => readFileSync(join(folder, file), "utf8");

  expect(askedOfRegistry).toEqual([]);
  expect((await shell("pullwire --version")).stdout).toBe(`${manifest.version}\n`);
  expect(JSON.parse(read("package.json"))).not.toHaveProperty("scripts");

  const blocks = globSync("**", { cwd: folder }).reduce((sum, file) => sum + statSync(join(folder, file)).blocks, 0);
  expect(blocks * 512).toBeLessThan(5_000_000);

  // esbuild heads each module with its path.
  const code = globSync("dist/**/*.js", { cwd: folder }).map(read).join("\n");
  const bundled = new Set(code.match(/(?<=^\/\/ \S*node_modules\/)(@[^/]+\/)?[^/]+(?=\/)/gm));
  expect(bundled).toContain("commander");
  for (const name of bundled) expect(read("third-party-licenses.txt")).toContain(`\n${name} `);
  expect(read("third-party-licenses.txt")).toContain("Permission is hereby granted");
});

test("its commands work, and the two that it lacks say where they are", SLOW, async () => {
  const { shell, pull } = await teammate();

  expect((await shell("pullwire status")).stdout).toContain(`${pull.repo}#${pull.number}`);
  expect((await shell("pullwire monitor start")).stdout).toContain("monitorId: ");
  expect((await shell("pullwire doctor")).stdout).toContain(`runs ${manifest.version}`);
  expect((await shell("pullwire init --workflow claude && pullwire policy check")).stdout).toContain("is valid");
  expect((await shell("pullwire policy schema")).stdout).toContain("mergeQueue");
  expect((await shell("pullwire skills install cursor")).stdout).toContain("monitor-pr");

  for (const command of ["serve", "deploy"]) {
    const refusal = { code: 1, stderr: expect.stringMatching(/only in the full package.*npm pack/s) };
    await expect(shell(`pullwire ${command}`)).rejects.toMatchObject(refusal);
  }
});

test("an older one keeps working, and the command that it names updates it", SLOW, async () => {
  const { shell, pull, laptop, env, makeOlder } = await teammate();
  makeOlder();

  const bridge = new Client({ name: "host", version: "1.0.0" });
  await bridge.connect(new StdioClientTransport({ command: "pullwire", args: ["mcp"], cwd: laptop.project, env }));
  onTestFinished(() => bridge.close());
  const { content } = await bridge.callTool({ name: "pr_status", arguments: {} });
  expect(JSON.parse(content[0].text)).toMatchObject({ ready: false, update: expect.stringContaining(install) });

  const { stdout, stderr } = await shell("pullwire status");
  expect(stdout).toContain(`${pull.repo}#${pull.number}`);
  expect(stderr.trimEnd().split("\n")).toEqual([expect.stringContaining("has Pullwire 0.1.9")]);

  await shell(/`(npm .*?)`/.exec(stderr)[1]);
  expect((await shell("pullwire status")).stderr).toBe("");
});

test("Pi loads its extension, skills and reviewer, and is told when it is older", SLOW, async () => {
  const { pull, laptop, folder, makeOlder } = await teammate();
  makeOlder();

  const home = await PiHome.create();
  onTestFinished(() => home.close());
  await home.run(["install", folder]);
  const { PULLWIRE_URL, PULLWIRE_TOKEN } = laptop.env;
  const pi = await home.start({ extensions: [], cwd: laptop.project, env: { PULLWIRE_URL, PULLWIRE_TOKEN } });

  expect(await pi.notice(/0\.1\.9/)).toContain(install);
  expect(JSON.stringify(await pi.request("get_commands"))).toContain("skill:monitor-pr");

  await pi.call("pr_monitor", { action: "start" });
  await pull.check("lint", "failure");
  await pi.message(/lint/);

  await pi.call("request_review", { prompt: "Review it" });
  expect((await home.model.held.take()).context).toContain("**Correctness.**");
  expect(pi.errors).toEqual([]);
});

// Claude Code fetches no archive from loopback, so it is given the served files.
test("Claude Code accepts the marketplace, and the plugin works with nothing else installed", {
  timeout: 600_000,
}, async () => {
  const [pull, { token }, model] = await Promise.all([repo.openPull(), stack.agent("alice"), ModelServer.start()]);
  const laptop = await Laptop.create(stack, token);
  await laptop.checkOut(pull);
  const env = { ...laptop.env, ...(await setUpAgent("claude", laptop.home, model.url)) };
  const claude = (...args) => {
    const running = promisify(execFile)("claude", args, { cwd: laptop.project, env });
    running.child.stdin.end();
    return running;
  };

  const listing = await (await fetch(`${stack.url}/claude/marketplace.json`)).text();
  const { url, sha256 } = JSON.parse(listing).plugins[0].source;
  const archive = Buffer.from(await (await fetch(url)).arrayBuffer());
  expect(hash("sha256", archive)).toBe(sha256);

  const [marketplace, plugin] = [join(laptop.home, "marketplace.json"), join(laptop.home, "pullwire.zip")];
  writeFileSync(marketplace, listing.replace(stack.url, "https://pullwire.example.com"));
  writeFileSync(plugin, archive);
  expect((await claude("plugin", "validate", marketplace)).stdout).toContain("Validation passed");

  const allowed = "--allowedTools=mcp__plugin_pullwire_pullwire,Bash(pullwire whoami)";
  const session = claude("--plugin-dir", plugin, allowed, "--permission-mode=default", "--print", "How is it?");
  onTestFinished(() => void session.child.kill());

  let request = await model.next();
  const call = async (tool, input) => {
    request.call(tool, input);
    request = await model.next();
    return request.body;
  };
  expect(request.body).toContain("pullwire:monitor-pr");
  if (request.tools.some(({ name }) => name === "WaitForMcpServers")) await call("WaitForMcpServers", {});

  expect(await call("pr_status", {})).toContain(`${pull.repo}#${pull.number}`);
  expect(await call("Bash", { command: "pullwire whoami" })).toContain(`at ${stack.url}: read`);
  request.say("Done.");
  await session;
});
