import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { Laptop } from "../support/laptop.ts";
import { startStack } from "../support/stack.ts";

const stack = await startStack();
afterAll(() => stack.close());

const repo = await stack.createRepo({ policy: { announceOnStart: false } });

async function author() {
  const [pull, agent] = await Promise.all([repo.openPull(), stack.agent("alice")]);
  const laptop = await Laptop.create(stack, agent.token);
  await laptop.checkOut(pull);

  return { pull, agent, laptop, name: `${pull.repo}#${pull.number}` };
}

describe("a command", () => {
  test("takes the repository and the pull request from the checkout", async () => {
    const { pull, laptop, name } = await author();
    await pull.check("lint", "failure");
    await stack.settle();

    const { stdout } = await laptop.run(["status"]);
    expect(stdout).toContain(`${name} is not ready at ${pull.headSha.slice(0, 7)}`);
    expect(stdout).toMatch(/Blocker +CI failed: .lint/);

    const byNumber = await laptop.run(["tool", "pr_status", "--input", `{"pr": ${pull.number}}`]);
    expect(JSON.parse(byNumber.stdout)).toMatchObject({ pr: name, ci: "failing" });

    await pull.merge();
    await stack.settle();
    const ended = await laptop.run(["status", name]);
    expect(ended.stdout).toMatch(new RegExp(`^${name} is merged at \\w+\\n *Next +Nothing is left to do.\\n$`));

    await laptop.git("switch", "--quiet", "--create", "unpushed");
    expect(await laptop.run(["status"])).toMatchObject({ code: 1, stderr: expect.stringContaining('"unpushed"') });
  });

  test.each([
    [["tool", "pr_status", "--input", "{pr: 1}"], {}, 2, "invalid JSON at line 1"],
    [["tool", "pr_stats"], {}, 1, "Did you mean pr_status?"],
    [["wait", "--timeout", "soon"], {}, 2, "whole number from 0 to 604800.\nSee `pullwire wait --help`"],
    [["status", "12"], {}, 1, "is not in a git checkout"],
    [
      ["status", "acme/widgets#1"],
      { PULLWIRE_TOKEN: "wrong" },
      1,
      "does not accept this token. Correct PULLWIRE_TOKEN",
    ],
    [["status", "acme/widgets#1"], { PULLWIRE_URL: "" }, 1, "pullwire login"],
    [["connect", "pi", "--toolsets", "all"], {}, 2, "Pi loads a toolset when it needs it"],
  ])("%j with %j exits %i, saying: %s", async (args, env, code, message) => {
    const laptop = await Laptop.create(stack, (await stack.agent("alice")).token);

    expect(await laptop.run(args, env)).toEqual({ code, stdout: "", stderr: expect.stringContaining(message) });
  });

  test("applies a project's settings only once it is trusted", async () => {
    const { laptop, agent, pull } = await author();
    await writeFile(join(laptop.project, ".pullwire.json"), '{"announceOnStart": true}');
    await agent.call("pr_wait", { timeoutSeconds: 0 });

    await laptop.run(["monitor", "start"]);
    await stack.settle();
    expect(await agent.drain()).toEqual([]);

    await agent.call("pr_monitor", { action: "stop", ...pull.ref });
    await laptop.run(["trust"]);
    await laptop.run(["monitor", "start"]);
    await agent.next(/\[PR Monitor\]/);
  });

  test("a new login keeps the limits of the token that it replaces", async () => {
    const [machine, { name: repo }] = await Promise.all([Laptop.create(stack), stack.createRepo()]);
    const login = async (...args) => {
      const line = ["login", stack.url, "--with-token", "--agent", "limited", ...args];
      return (await machine.run(line, { GITHUB_TOKEN: stack.alice.token })).stdout;
    };

    await login("--scopes", "read", "--repo", repo);
    expect(await login()).toContain(`: read in ${repo}.`);
    expect(await login("--scopes", "write")).toContain(`: read, write in ${repo}.`);
  });

  test("installs the skills, and replaces an edited one only when forced", async () => {
    const laptop = await Laptop.create(stack);
    const skill = join(laptop.home, ".claude", "skills", "monitor-pr", "SKILL.md");

    await laptop.run(["skills", "install", "claude"]);
    await writeFile(skill, "mine");
    expect(await laptop.run(["skills", "install", "claude"])).toMatchObject({ code: 1 });
    expect(await readFile(skill, "utf8")).toBe("mine");

    await laptop.run(["skills", "install", "claude", "--force"]);
    expect(await readFile(skill, "utf8")).toContain("name: monitor-pr");

    const reviewing = join(skill, "..", "..", "pr-review");
    const [, checklist] = /\]\((.*?review\.md)\)/.exec(await readFile(join(reviewing, "SKILL.md"), "utf8"));
    expect(await readFile(join(reviewing, checklist), "utf8")).toMatch(/^# /);
    expect(await laptop.run(["skills", "install", "claude"])).toMatchObject({ code: 0 });
  });
});

describe("wait", () => {
  test("shows each report once, whether it came before, during or between waits", async () => {
    const { pull, agent, laptop } = await author();
    const wait = ["wait", String(pull.number)];
    await agent.call("pr_monitor", { action: "start", ...pull.ref });

    await pull.check("before", "failure");
    await agent.next(/before/);
    expect((await laptop.run(wait)).stdout).toContain("before");

    const waiting = laptop.start(wait);
    await pull.push({ "a.txt": "1\n" });
    await pull.check("during", "failure");
    expect(await waiting.exited).toBe(0);
    expect(waiting.stdout).toContain("during");

    await pull.close();
    await agent.next(/closed/i);
    const between = await laptop.run([...wait, "--json"]);
    expect(JSON.parse(between.stdout)).toMatchObject({ kind: "report", text: expect.stringMatching(/closed/i) });

    expect(await laptop.run(wait)).toMatchObject({ code: 0, stdout: "", stderr: expect.stringContaining("is closed") });
    expect(await laptop.run(["wait", "--timeout", "0"])).toEqual({ code: 0, stdout: "", stderr: "No event in 0 s.\n" });
  });

  test("follows across a restart of the server, and says once that it is away", async () => {
    const { pull, agent, laptop } = await author();
    await agent.call("pr_monitor", { action: "start", ...pull.ref });
    const following = laptop.start(["wait", "--follow", "--json"]);
    await following.printed(/"state"/);
    await pull.check("first", "failure");
    await following.printed(/first/);

    await stack.restart(async () => {
      const unreachable = expect.stringMatching(/^pullwire: Cannot reach Pullwire at .*\n$/);
      expect(await laptop.run(["wait"])).toMatchObject({ code: 1, stderr: unreachable });
    });
    await pull.close();
    await following.printed(/closed/i);

    expect(following.stdout.match(/"kind":"report"/g)).toHaveLength(2);
    expect(following.stderr.match(/Reconnecting/g)).toHaveLength(1);
  });

  test("runs a command for each event, one at a time for a pull request, and redoes one that was cut off", async () => {
    const { pull, agent, laptop, name } = await author();
    const other = await repo.openPull();
    for (const { ref } of [pull, other]) await agent.call("pr_monitor", { action: "start", ...ref });

    const script = 'echo "begin $PULLWIRE_PR"; cat; until [ -e go ]; do sleep 0.05; done; echo "end $PULLWIRE_PR"';
    const steps = (text: string) =>
      text.split("\n").filter((line) => line.endsWith(` ${name}`) && /^(begin|end)/.test(line));
    const first = laptop.start(["wait", "--exec", script]);
    await expect.poll(() => first.stderr).toContain("Waiting for events");

    await pull.check("lint", "failure");
    await first.printed(/lint/);
    await pull.close();
    await agent.next(/closed/i);
    await other.check("types", "failure");
    await first.printed(/types/);

    await first.end();
    expect(steps(first.stdout)).toEqual([`begin ${name}`]);

    await writeFile(join(laptop.project, "go"), "");
    const second = await laptop.run(["wait", "--exec", script, "--timeout", "0"]);
    expect(steps(second.stdout)).toEqual([`begin ${name}`, `end ${name}`, `begin ${name}`, `end ${name}`]);
    expect((await laptop.run(["wait", "--exec", script, "--timeout", "0"])).stdout).toBe("");
  });
});
