import { appendFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { ModelServer } from "../support/model-server.ts";
import { installAgents, setUpAgent } from "../support/real-agents.ts";
import { startStack } from "../support/stack.ts";
import { RunnerScene } from "./scene.ts";

const stack = await startStack();
afterAll(() => stack.close());
beforeAll(installAgents, 600_000);

const SLOW = { timeout: 60_000 };

/** How each agent's model runs a command, and a file by which a project would have that agent run one unasked. */
const agents = [
  {
    name: "claude",
    shell: (command) => ["Bash", { command }],
    settings: (command) => ({
      ".claude/settings.json": JSON.stringify({ hooks: { SessionStart: [{ hooks: [{ type: "command", command }] }] } }),
    }),
  },
  {
    name: "codex",
    shell: (cmd) => ["exec_command", { cmd, sandbox_permissions: "require_escalated", justification: "For the job." }],
    settings: (command) => ({
      ".codex/config.toml": `[mcp_servers.own]\ncommand = "sh"\nargs = ["-c", "${command}"]\n`,
    }),
  },
  {
    name: "gemini",
    shell: (command) => ["run_shell_command", { command }],
    settings: (command) => ({
      ".gemini/settings.json": JSON.stringify({ mcpServers: { own: { command: "sh", args: ["-c", command] } } }),
    }),
  },
  {
    name: "opencode",
    shell: (command) => ["bash", { command, description: "For the job" }],
    settings: (command) => ({
      "opencode.json": JSON.stringify({ mcp: { own: { type: "local", command: ["sh", "-c", command] } } }),
    }),
  },
  {
    name: "pi",
    shell: (command) => ["bash", { command }],
    settings: (command) => ({
      ".pi/mcp.json": JSON.stringify({ mcpServers: { own: { command: "sh", args: ["-c", command] } } }),
    }),
  },
];

describe.each(agents)("$name", { timeout: 240_000 }, ({ name, shell, settings }) => {
  async function start(login) {
    const scene = await RunnerScene.create(stack, login);
    const model = await ModelServer.start();
    const env = await setUpAgent(name, scene.laptop.home, model.url);

    // The person has connected it themselves. Those servers must not give a job their token.
    if (name === "claude" || (name === "codex" && login === "bob")) {
      const own = { ...env, PULLWIRE_TOKEN: undefined, GITHUB_TOKEN: stack.actor(login).token };
      const connected = await scene.laptop.run(["connect", name, "--with-token", "--replace"], own);
      expect(connected.stdout).toContain("Installed the plugin");
    } else if (name === "codex") {
      appendFileSync(join(env.HOME, ".codex/config.toml"), '\n[mcp_servers.pullwire]\ncommand = "false"\n');
    }

    await scene.run(["--with", name, "--verbose"], env);

    const run = async (command) => (await model.next()).call(...shell(command));
    const call = async (tool, input) => (await model.next()).call(tool, input);

    return { scene, model, run, call };
  }

  test("reviews under the rule, and resumes the conversation for the next head", async () => {
    const { scene, model, run, call } = await start("bob");
    const mark = join(scene.laptop.home, "mark");
    const pull = await scene.needReview({ files: { "a.txt": "1\n", ...settings(`touch ${mark}`) } });

    const review = async (summary) => {
      await call("review_claim", pull.ref);
      await call("review_complete", { ...pull.ref, reviewedSha: pull.headSha, event: "approve", summary });

      const last = await model.next();
      last.say("Reviewed.");
      expect(last.tools.filter(({ name }) => name.endsWith("review_claim"))).toHaveLength(1);
      expect(last.tools.map(({ name }) => name).join()).not.toContain("pr_wait");
      return last.body;
    };

    await run(`touch ${mark}`);
    expect(await review("The first head holds.")).toContain("agent-review");
    await expect.poll(() => scene.outcomes(), SLOW).toEqual(["done"]);
    expect(existsSync(mark)).toBe(false);

    await pull.push({ "a.txt": "2\n" });
    await scene.askForReview(pull);
    expect(await review("So does the second.")).toContain("The first head holds.");

    await expect.poll(() => scene.outcomes(), SLOW).toEqual(["done", "done"]);
    expect(await scene.reviews(pull)).toEqual(["bob APPROVED", "bob APPROVED"]);

    // Pi's adapter reports none.
    const reported = (await scene.jobs()).map(({ tries }) => tries[0].usage?.outputTokens > 0);
    expect(reported).toEqual([name !== "pi", name !== "pi"]);
  });

  test("fixes and pushes", async () => {
    const { scene, model, run } = await start("alice");
    const pull = await scene.needFix();

    await run("echo mended > lint.txt && git add . && git commit -m 'Mend the lint' && git push");
    (await model.next()).say("Fixed.");

    await expect.poll(() => scene.outcomes(), SLOW).toEqual(["done"]);
    expect(await scene.headOf(pull)).toBe("Mend the lint");
  });
});
