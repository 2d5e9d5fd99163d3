import { execFile } from "node:child_process";
import { appendFileSync, globSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { promisify, stripVTControlCharacters } from "node:util";
import { afterAll, beforeAll, describe, expect, onTestFailed, test } from "vitest";
import { shellLine } from "../../client/cli/hosts/set-up.ts";
import { WILL_WAKE } from "../../client/plugins/conversation.ts";
import { Laptop } from "../support/laptop.ts";
import { ModelServer } from "../support/model-server.ts";
import { installAgents, setUpAgent } from "../support/real-agents.ts";
import { startStack } from "../support/stack.ts";

const stack = await startStack();
afterAll(() => stack.close());
beforeAll(installAgents, 600_000);

const CLAUDE = ["claude", "--permission-mode=default", "--allowedTools=mcp__plugin_pullwire_pullwire"];
const START = { action: "start", announceOnStart: false, debounceMinutes: 0 };
const ESCAPE = "\x1b";
const SLOW = { timeout: 60_000 };

const hosts = {
  claude: {
    start: (prompt) => [...CLAUDE, prompt],
    resumeLast: [...CLAUDE, "--continue"],
    headless: (prompt) => [...CLAUDE, "--print", prompt],
    skipFirstRun: ({ home, project }) => {
      const file = join(home, ".claude.json");
      const answers = {
        hasCompletedOnboarding: true,
        customApiKeyResponses: { approved: ["none"] },
        projects: { [project]: { hasTrustDialogAccepted: true } },
      };
      writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, "utf8")), ...answers }));
    },
  },

  // Its daemon would outlive the test.
  codex: {
    start: (prompt) => ["codex", "--no-daemon", "--dangerously-bypass-hook-trust", prompt],
    resumeLast: ["codex", "--no-daemon", "--dangerously-bypass-hook-trust", "resume", "--last"],
    headless: (prompt) => ["codex", "exec", prompt],
    skipFirstRun: ({ home, project }) => {
      writeFileSync(join(home, ".codex/auth.json"), JSON.stringify({ OPENAI_API_KEY: "none" }));
      const lines = [
        `[projects.${JSON.stringify(project)}]`,
        'trust_level = "trusted"',
        '[plugins."pullwire@pullwire".mcp_servers.pullwire]',
        'default_tools_approval_mode = "approve"',
      ];
      appendFileSync(join(home, ".codex/config.toml"), `\n${lines.join("\n")}\n`);
    },
  },
};

/** A teammate's machine after the line that the dashboard gives, with a pull request checked out. */
async function connected(host) {
  const [repo, laptop, model] = await Promise.all([stack.createRepo(), Laptop.create(stack), ModelServer.start()]);
  const pull = await repo.openPull();
  await laptop.checkOut(pull);

  const prefix = join(laptop.home, "npm");
  const agent = await setUpAgent(host, laptop.home, model.url);
  const env = { ...laptop.env, ...agent, PATH: [join(prefix, "bin"), agent.PATH].join(delimiter), TERM: "xterm" };
  const run = async (command, args, more = {}) =>
    (await promisify(execFile)(command, args, { cwd: laptop.home, env: { ...env, ...more } })).stdout;

  await run("npm", [
    "install",
    "--global",
    "--prefix",
    prefix,
    "--offline=false",
    "--allow-remote=all",
    `${stack.url}/pullwire.tgz`,
  ]);
  const connect = (...args) => run("pullwire", ["connect", host, ...args], { GITHUB_TOKEN: stack.alice.token });
  expect(await connect(stack.url, "--with-token", "--replace")).toMatch(/Installed the plugin\.[^\n]*\n$/);
  hosts[host].skipFirstRun(laptop);

  /** In a terminal, which `script` gives it. */
  const open = (command) => {
    const line = `stty cols 120 rows 40; exec ${shellLine(command)}`;
    const session = laptop.launch(["script", "--quiet", "--flush", "--command", line, "/dev/null"], env);
    onTestFailed(() =>
      console.error(
        stripVTControlCharacters(session.stdout)
          .replace(/[─\s]{3,}/g, "\n")
          .slice(-1500),
      ),
    );
    return session;
  };

  /** Claude Code begins a turn before its servers have started. */
  const withTools = async () => {
    const request = await model.next();
    if (!request.tools.some(({ name }) => name === "WaitForMcpServers")) return request;

    request.call("WaitForMcpServers", {});
    return model.next();
  };

  /** Has the model start a monitor and end its turn. Gives all that it was told. */
  const monitor = async (input = {}, saying = undefined) => {
    (await withTools()).call("pr_monitor", { ...START, ...input });
    return endTurn(saying);
  };
  const endTurn = async (saying = "Done.") => {
    const request = await model.next();
    request.say(saying);
    return request.body;
  };

  return { repo, pull, laptop, model, env, run, connect, open, withTools, monitor, endTurn };
}

/** As a bracketed paste. Keys that come this fast would be taken for a paste that includes the Enter. */
async function submit(session, text) {
  const shown = session.stdout.length;
  session.type(`${ESCAPE}[200~${text}${ESCAPE}[201~`);
  await expect.poll(() => stripVTControlCharacters(session.stdout.slice(shown)), SLOW).toContain(text);
  session.type("\r");
}

describe.each(["claude", "codex"])("%s", { timeout: 300_000 }, (host) => {
  const { start, resumeLast, headless } = hosts[host];

  test("two idle conversations in one checkout are each woken for their own events, again and again", async () => {
    const { repo, pull, open, monitor, endTurn } = await connected(host);
    const other = await repo.openPull();

    open(start("I am the first."));
    const told = await monitor();
    expect(told).toContain(WILL_WAKE);
    expect(told).toContain("pullwire:monitor-pr");

    open(start("I am the second."));
    await monitor({ pr: other.number });

    await pull.check("check-one", "failure");
    expect(await endTurn()).toMatch(/I am the first.*PR Monitor.*check-one/s);

    await stack.restart();
    await other.check("check-two", "failure");
    const second = await endTurn();
    expect(second).toMatch(/I am the second.*PR Monitor.*check-two/s);
    expect(second).not.toContain("check-one");

    await pull.close();
    const first = await endTurn();
    expect(first).toMatch(/I am the first.*check-one.*PR Monitor.*closed/is);
    expect(first).not.toContain("check-two");
  });

  test("an event that comes during a turn is not lost, and nor is one after a turn that is interrupted", async () => {
    const { pull, model, open, withTools, endTurn } = await connected(host);

    const session = open(start("I am busy."));
    (await withTools()).call("pr_monitor", START);
    const busy = await model.next();
    await pull.check("check-one", "failure");
    await stack.quiet();
    busy.say("Done.");

    expect((await model.next()).body).toContain("check-one");
    session.type(ESCAPE);
    await session.printed(/interrupted/i);

    await pull.close();
    // After an interruption, Codex holds its queue until the next prompt.
    if (host === "codex") await submit(session, "Carry-on").then(() => endTurn());
    expect(await endTurn()).toMatch(/check-one.*PR Monitor.*closed/is);
  });

  test("a conversation that is resumed gets what it missed", async () => {
    const { pull, open, monitor, endTurn } = await connected(host);

    const session = open(start("I will be back."));
    await monitor({}, "Goodbye-for-now");
    await session.printed(/Goodbye-for-now/);
    await submit(session, "/exit");
    await session.exited;

    await pull.check("check-one", "failure");
    // Codex runs no hook until the first prompt.
    open(host === "codex" ? [...resumeLast, "Go on."] : resumeLast);
    if (host === "codex") await endTurn();

    expect(await endTurn()).toMatch(/I will be back.*PR Monitor.*check-one/s);
  });

  test("without a terminal it is promised no wake, and ends with its turn", async () => {
    const { laptop, env, monitor } = await connected(host);

    const session = laptop.launch(headless("Monitor it."), env);
    session.closeInput();

    const told = await monitor();
    expect(told).toContain("monitorId");
    expect(told).not.toContain(WILL_WAKE);
    expect(await session.exited).toBe(0);
  });

  test("connecting again changes the plugin, and points out a server that was added by hand", async () => {
    const { laptop, env, run, connect, withTools } = await connected(host);

    expect(await connect("--toolsets", "build")).not.toContain("mcp remove");
    laptop.launch(headless("Hello."), env).closeInput();
    const { tools } = await withTools();
    expect(tools.map(({ name }) => name).join()).toContain("github_build");

    if (host === "codex") expect(await run(host, ["mcp", "get", "pullwire"])).toContain("tool_timeout_sec: 1860");

    await run(host, ["mcp", "add", "pullwire", "--", "pullwire", "mcp", "--agent", host]);
    expect(await connect()).toContain(`${host} mcp remove pullwire`);
  });
});

test("after /clear, Claude Code's new conversation gets none of the old one's events", {
  timeout: 300_000,
}, async () => {
  const { repo, pull, laptop, open, monitor, endTurn } = await connected("claude");
  const other = await repo.openPull();

  const session = open(hosts.claude.start("I am the old one."));
  await monitor({}, "Watching-it");
  await session.printed(/Watching-it/);

  await submit(session, "/clear");
  // A paste that is read together with that Enter would swallow it, so the new conversation must have begun.
  await expect.poll(() => globSync(".claude/projects/*/*.jsonl", { cwd: laptop.home }), SLOW).toHaveLength(2);
  await submit(session, "Start-afresh");
  expect(await monitor({ pr: other.number })).not.toContain("I am the old one.");

  await pull.check("check-one", "failure");
  await stack.quiet();
  await other.check("check-two", "failure");

  const woken = await endTurn();
  expect(woken).toContain("check-two");
  expect(woken).not.toContain("check-one");
});

test("the plugin that the server gives out wakes Claude Code too", { timeout: 300_000 }, async () => {
  const { pull, laptop, run, open, monitor, endTurn } = await connected("claude");
  await run("claude", ["plugin", "uninstall", "pullwire@pullwire"]);

  const archive = join(laptop.home, "pullwire.zip");
  writeFileSync(archive, await (await fetch(`${stack.url}/claude/pullwire.zip`)).bytes());
  open([...hosts.claude.start("Monitor it."), "--plugin-dir", archive]);
  await monitor();

  await pull.check("check-one", "failure");
  expect(await endTurn()).toMatch(/PR Monitor.*check-one/s);
});

test("Claude Code finds no fault with the plugin", { timeout: 300_000 }, async () => {
  const { laptop, run } = await connected("claude");
  const marketplace = join(laptop.home, ".local/state/pullwire/plugins/claude");

  for (const folder of [marketplace, join(marketplace, "pullwire")]) {
    expect(await run("claude", ["plugin", "validate", "--strict", folder])).toContain("Validation passed");
  }
});
