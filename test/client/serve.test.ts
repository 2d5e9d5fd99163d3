import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { Cast } from "../../sandbox/demo/actor.ts";
import type { Pull } from "../../sandbox/demo/pull.ts";
import { type Sandbox, startSandbox } from "../../sandbox/index.ts";
import { Agent } from "../support/agent.ts";
import { Launched } from "../support/process.ts";

const scratch = mkdtempSync(join(tmpdir(), "pullwire-serve-"));
const launched = [];

afterAll(async () => {
  await Promise.all(launched.map((each) => each.end()));
  rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
});

function launch(command, args, env) {
  const started = new Launched(command, args, env);
  launched.push(started);
  return started;
}

const npmStart = (args) => launch("npm", ["start", "--", ...args]);
const serve = (args, env) => launch(process.execPath, ["client/cli/main.ts", "serve", ...args], env);
const ready = async (server) => JSON.parse((await server.printed(/.*\n/))[0]);

async function connect(url, token, options = {}) {
  const agent = await Agent.connect(url, token, options);
  onTestFinished(() => agent.close());
  return agent;
}

async function expectNothingLeft(server) {
  await expect.poll(() => server.processes()).toEqual([]);
}

describe("npm start -- --json", () => {
  const state = join(scratch, "json");
  const args = ["--json", "--port", "0", "--state", state];
  let server: Launched;
  let first: { url: string; github: string; webhookSecret: string; users: Sandbox["users"] };
  let pull: Pull;

  beforeAll(async () => {
    server = npmStart(args);
    first = await ready(server);

    pull = await new Cast({ url: first.github, users: first.users }).actor("alice").openPull();
    const agent = await Agent.connect(first.url, first.users.alice.token);
    await agent.call("pr_monitor", { action: "start", ...pull.ref });
    await agent.close();
  });

  async function expectSameDataAfterStart() {
    server = npmStart(args);
    const again = await ready(server);
    expect(again.users).toEqual(first.users);
    expect(again.webhookSecret).toBe(first.webhookSecret);

    const alice = new Cast({ url: again.github, users: again.users }).actor("alice");
    const agent = await connect(again.url, first.users.alice.token);
    await agent.drain();

    // Only a monitor that outlived the restart can bring this report.
    const kept = await alice.pull(pull.number);
    await kept.push({ "restart.txt": again.url });
    await kept.check(`after-${new URL(again.url).port}`, "failure");
    await agent.next(new RegExp(`after-${new URL(again.url).port}`));
  }

  test("prints the contract as its only line, and plays no demo", () => {
    const loopback = expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+$/);
    const bot = { github: expect.any(String) };
    const person = { ...bot, token: expect.any(String) };

    expect(JSON.parse(server.stdout)).toEqual({
      url: loopback,
      github: loopback,
      webhookSecret: expect.any(String),
      repo: "acme/widgets",
      users: { alice: person, bob: person, carol: person, mallory: person, "ci[bot]": bot, "dependabot[bot]": bot },
    });
    expect(pull.number).toBe(1);
  });

  test("keeps its secrets from other users of the machine", () => {
    expect(statSync(state).mode & 0o777).toBe(0o700);
    expect(statSync(join(state, "secrets.json")).mode & 0o777).toBe(0o600);
  });

  test("serves no storage explorer, and seeds nothing without the local secret", async () => {
    const explorer = await fetch(`${first.url}/cdn-cgi/local/explorer/api/workers/durable_objects/namespaces`);
    expect(await explorer.text()).not.toContain("PullRequest");

    const body = JSON.stringify({ githubToken: first.users.alice.github, name: "uninvited" });
    const seeding = await fetch(`${first.url}/_local/agents`, { method: "POST", body });
    expect(seeding.status).toBeOneOf([401, 404]);
  });

  test("refuses a second server on the same state", async () => {
    const second = serve(args);
    expect(await second.exited).toBe(1);
    expect(second.stderr).toContain("is in use by another `pullwire serve`");
  });

  test("stops entirely on a SIGTERM to npm alone, and comes back with its data and tokens", async () => {
    expect(server.processes().map(({ command }) => command)).toContainEqual(expect.stringContaining("workerd"));
    server.signal("SIGTERM");
    await expectNothingLeft(server);
    expect(server.stdout.trimEnd().split("\n")).toHaveLength(1);

    await expectSameDataAfterStart();
  });

  test("leaves no workerd after kill -9, and comes back with its data and tokens", async () => {
    const { pid } = server.processes().find(({ command }) => command.includes("client/cli/main.ts"));
    process.kill(pid, "SIGKILL");
    await expectNothingLeft(server);

    await expectSameDataAfterStart();
  });

  test("stops when npm is killed", async () => {
    server.signal("SIGKILL");
    await expectNothingLeft(server);
  });

  test("never mixes the sandbox's state with GitHub's", async () => {
    const mixed = serve(["--repo", "acme/widgets", "--github-url", first.github, "--state", state]);
    expect(await mixed.exited).toBe(1);
    expect(mixed.stderr).toContain("holds the state of sandbox, not 127.0.0.1");
  });
});

test("in the demo, an agent sees CI fail, pushes a fix with git and gets the label", async () => {
  const server = serve(["--port", "0", "--state", join(scratch, "demo")]);
  const [, url, token] = await server.printed(
    /claude mcp add .* '(\S+)\/mcp\?toolsets=all' --header ".* Bearer (\S+)"/,
  );
  const [, branch, remote] = await server.printed(/git clone --branch (\S+) (\S+)/);
  const [, pr] = await server.printed(/Monitor (\S+) with/);

  const agent = await connect(url, token, { toolsets: "all" });
  await agent.call("pr_monitor", { action: "start", pr });
  await agent.next(/fail.*lint|lint.*fail/i);
  expect(JSON.stringify(await agent.call("github_build", { action: "log", pr }))).toContain("remove console.log");

  const checkout = join(scratch, "checkout");
  const git = (...args) =>
    promisify(execFile)("git", ["-c", "user.name=alice", "-c", "user.email=a@acme.test", ...args]);
  await git("clone", "--branch", branch, remote, checkout);
  writeFileSync(join(checkout, "src/discount.js"), "export const discounted = (cents) => cents;\n");
  await git("-C", checkout, "commit", "--no-gpg-sign", "-am", "Drop the logging");
  await git("-C", checkout, "push");

  await server.printed(new RegExp(`${pr} .* added the label ready-for-human-review`));
  expect(await agent.call("pr_status", { pr })).toMatchObject({ ready: true, ci: "passing" });

  server.signalGroup("SIGINT");
  expect(await server.exited).toBe(0);
  await expectNothingLeft(server);
});

describe("--repo", () => {
  let github: Sandbox;
  let args: string[];

  beforeAll(async () => {
    github = await startSandbox({ port: 0, stateDir: join(scratch, "github") });
    args = ["--json", "--port", "0", "--state", join(scratch, "repo"), "--github-url", github.url, "--poll", "1"];
    return () => github.close();
  });

  test("polling alone brings a CI failure to a monitor, and each agent keeps its token", async () => {
    const pull = await new Cast(github).actor("bob").openPull();
    await pull.check("unit", "in_progress");

    const named = [...args, "--repo", "acme/widgets", "--agent", "claude", "--agent", "pi"];
    const env = { GITHUB_TOKEN: github.users.bob.github };
    const server = serve(named, env);
    const { url, agents } = await ready(server);
    expect(agents.claude.login).toBe("bob");
    expect(agents.claude.token).not.toBe(agents.pi.token);

    const agent = await connect(url, agents.claude.token);
    await agent.call("pr_monitor", { action: "start", ...pull.ref });
    await agent.next();
    await pull.check("unit", "failure");
    await agent.next(/fail.*unit|unit.*fail/i);

    const headers = { authorization: `Bearer ${agents.claude.token}` };
    const rightsAt = async (address) => (await fetch(`${address}/api/me`, { headers })).json();
    expect(await rightsAt(url)).toMatchObject({ scopes: ["read", "write"], repos: ["acme/widgets"] });

    await server.end();
    const again = serve([...named, "--scopes", "merge", "--repo", "acme/gadgets"], env);
    const restarted = await ready(again);
    expect(restarted.agents).toEqual(agents);
    expect(await rightsAt(restarted.url)).toMatchObject({
      scopes: ["read", "write", "merge"],
      repos: ["acme/widgets", "acme/gadgets"],
    });
    await again.end();
  });

  test.for([
    ["no token", () => ({ GITHUB_TOKEN: "", PATH: scratch }), /No token for .*Set GITHUB_TOKEN/],
    ["a wrong token", () => ({ GITHUB_TOKEN: "wrong" }), /refused the token/],
    ["a repository out of sight", () => ({ GITHUB_TOKEN: github.users.mallory.github }), /acme\/widgets/],
  ])("says what is wrong with %s", async ([, env, message]) => {
    const server = serve([...args, "--repo", "acme/widgets"], env());
    expect(await server.exited).toBe(1);
    expect(server.stderr).toMatch(message);
    await expectNothingLeft(server);
  });
});

describe("a start that cannot work", () => {
  test("names a busy port", async () => {
    const busy = createServer().listen(0, "127.0.0.1");
    onTestFinished(() => busy.close());
    await once(busy, "listening");

    const { port } = busy.address();
    const server = serve(["--port", String(port), "--state", join(scratch, "busy")]);
    expect(await server.exited).toBe(1);
    expect(server.stderr).toContain(`Port ${port}, for the Worker, is in use`);
  });

  test("names a low limit on open files", async () => {
    const command = [process.execPath, "client/cli/main.ts", "serve", "--port", "0", "--state", join(scratch, "low")];
    const server = launch("/bin/sh", ["-c", 'ulimit -n 1024 && exec "$@"', "sh", ...command]);
    expect(await server.exited).toBe(1);
    expect(server.stderr).toContain("allows 1024 open files");
  });

  test.for([
    [["--port", "http"], "whole number"],
    [["--repo", "widgets"], "owner/name"],
    [["--github-url", "http://127.0.0.1"], "Add --repo"],
    [["--repo", "acme/widgets", "--github-url", "http://github.example.com"], "unencrypted"],
    [["--prot", "1"], "Did you mean --port"],
  ])("exits with 2 for %j", async ([args, message]) => {
    const server = serve(args);
    expect(await server.exited).toBe(2);
    expect(server.stderr).toContain(message);
  });
});
