import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { packageRoot } from "../../client/cli/package.ts";
import { Laptop } from "../support/laptop.ts";
import { startStack } from "../support/stack.ts";

const stack = await startStack();
afterAll(() => stack.close());

/** A machine whose PATH has only these shell scripts. The real hosts are in real-hosts.test.ts. */
async function machine(programs = {}) {
  const laptop = await Laptop.create(stack);
  const PATH = join(laptop.home, "bin");
  mkdirSync(PATH);
  for (const [name, script] of Object.entries(programs)) {
    writeFileSync(join(PATH, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }

  const env = { PATH, GITHUB_TOKEN: stack.alice.token };
  return {
    laptop,
    signIn: (host) => laptop.run(["connect", host, stack.url, "--with-token", "--replace"], env),
    connect: (...args) => laptop.run(["connect", ...args], { PATH }),
    read: (path) => readFileSync(join(laptop.home, path), "utf8"),
  };
}

test("a host gets a token of its own, which its shell uses and its plugin does not hold", async () => {
  const { laptop, signIn, connect, read } = await machine();
  const server = () => read(".local/state/pullwire/plugins/claude/pullwire/.mcp.json");

  const { stdout } = await signIn("claude");
  const config = read(".config/pullwire/config.json");
  expect(stdout).toContain("Claude Code is alice/claude");
  expect(stdout).toMatch(/claude is not on the PATH.*marketplace add .*claude plugin install pullwire@pullwire/s);
  expect(stdout + server()).not.toContain(JSON.parse(config).agents.claude.token);

  expect((await connect("claude", "--toolsets", "all")).stdout).toBe(stdout);
  expect(read(".config/pullwire/config.json")).toBe(config);
  expect(JSON.parse(server()).mcpServers.pullwire.args.join(" ")).toContain("--toolsets all");
  expect((await connect("claude", "--toolsets", "al")).stderr).toContain('no toolset "al"');

  expect((await laptop.run(["whoami"])).stderr).toContain(`pullwire login ${stack.url} --agent cli`);
  expect((await laptop.run(["whoami"], { CLAUDECODE: "1" })).stdout).toContain("alice/claude");
});

test("a host's refusal is passed on", async () => {
  const { signIn } = await machine({ claude: "echo 'Your organisation allows no marketplace.' >&2; exit 1" });

  expect(await signIn("claude")).toMatchObject({ code: 1, stderr: expect.stringContaining("allows no marketplace") });
});

test("Pi is told to install this package", async () => {
  const { signIn, read } = await machine({ pi: 'echo "$@" > "$HOME/called"' });

  expect((await signIn("pi")).stdout).toContain("Installed the extension");
  expect(read("called")).toBe(`install ${packageRoot}\n`);
});

test("Cursor keeps its other servers, its comments and a skill that was edited", async () => {
  const { laptop, signIn, connect, read } = await machine();
  const skill = ".cursor/skills/monitor-pr/SKILL.md";
  mkdirSync(join(laptop.home, ".cursor"));
  writeFileSync(join(laptop.home, ".cursor/mcp.json"), '{\n  // Mine\n  "mcpServers": { "own": { "url": "x" } }\n}\n');

  await signIn("cursor");
  expect(read(".cursor/mcp.json")).toMatch(/\/\/ Mine.*"own".*"pullwire".*"--agent",\s*"cursor"/s);
  expect(existsSync(join(laptop.home, skill))).toBe(true);

  writeFileSync(join(laptop.home, skill), "mine");
  expect((await connect("cursor")).stdout).toContain("pullwire skills install cursor --force");
  expect(read(skill)).toBe("mine");
});
