import { once } from "node:events";
import { existsSync } from "node:fs";
import { connect, createServer } from "node:net";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { requestReview } from "../support/dashboard.ts";
import { Laptop, MAIN } from "../support/laptop.ts";
import { Launched } from "../support/process.ts";
import { startStack } from "../support/stack.ts";

const HOST = { name: "host", version: "1" };

const stack = await startStack();
afterAll(() => stack.close());

const repo = await stack.createRepo({ policy: { announceOnStart: false } });

async function monitoring() {
  const [pull, agent] = await Promise.all([repo.openPull(), stack.agent("alice")]);
  await agent.call("pr_monitor", { action: "start", ...pull.ref });

  return { pull, agent, laptop: await Laptop.create(stack, agent.token) };
}

const listening = (waiting) => expect.poll(() => waiting.stderr).toContain("Waiting for events");

describe("with a socket that is half open", () => {
  /** A way to the server on which a WebSocket hears the server, but is never heard, and never closed. */
  async function halfOpen() {
    const proxy = createServer({ allowHalfOpen: true }, async (client) => {
      const server = connect(Number(new URL(stack.url).port), "127.0.0.1");
      for (const socket of [client, server]) socket.on("error", () => {});
      onTestFinished(() => [client.destroy(), server.destroy()]);
      server.pipe(client, { end: false });

      let upgraded = false;
      client.on("data", (chunk) => {
        if (upgraded) proxy.emit("socket");
        else server.write(chunk);
        upgraded ||= chunk.includes("GET /events");
      });
    });
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => proxy.close());

    return { env: { PULLWIRE_URL: `http://127.0.0.1:${proxy.address().port}` }, opened: once(proxy, "socket") };
  }

  test("wait exits after its event, and after its timeout", async () => {
    const [{ pull, laptop }, { env, opened }] = await Promise.all([monitoring(), halfOpen()]);
    await laptop.run(["wait"], env);

    const waiting = laptop.start(["wait"], env);
    await opened;
    await pull.check("lint", "failure");
    expect(await waiting.exited).toBe(0);
    expect(waiting.stdout).toContain("lint");

    expect(await laptop.run(["wait", "--timeout", "0"], env)).toMatchObject({ code: 0, stdout: "" });
    expect(await laptop.run(["wait", "--timeout", "0", "--exec", "cat"], env)).toMatchObject({ code: 0 });
  });

  test("sweep --follow exits on Ctrl-C, and the bridge when its host leaves", async () => {
    const [{ pull, laptop }, forSweep, forBridge] = await Promise.all([monitoring(), halfOpen(), halfOpen()]);
    await pull.check("build", "in_progress");
    await stack.settle();

    const sweep = laptop.start(["sweep", "requester", "--follow", "--repo", pull.repo], forSweep.env);
    await forSweep.opened;
    sweep.signal("SIGINT");
    expect(await sweep.exited).toBe(0);

    const greeting = [
      { id: 1, method: "initialize", params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: HOST } },
      { method: "notifications/initialized" },
    ].map((message) => JSON.stringify({ jsonrpc: "2.0", ...message }));
    const host =
      '{ printf "%s\\n" "$2" "$3"; until [ -e "$HOME/leave" ]; do sleep 0.05; done; } | "$0" "$1" mcp --duty';
    const bridge = shell(laptop, host, greeting, forBridge.env);
    await forBridge.opened;
    await shell(laptop, 'touch "$HOME/leave"').exited;
    expect(await bridge.exited).toBe(0);
  });
});

/** In the script, `"$0" "$1"` is the command. */
function shell(laptop, script, args = [], env = {}) {
  const launched = new Launched("/bin/sh", ["-c", script, process.execPath, MAIN, ...args], { ...laptop.env, ...env });
  onTestFinished(() => launched.end());

  return launched;
}

test("a second wait --exec in one directory is refused, until the first has ended", async () => {
  const { pull, laptop } = await monitoring();
  const first = laptop.start(["wait", "--exec", "cat"]);
  await listening(first);

  const second = await laptop.run(["wait", "--exec", "cat", "--timeout", "0"]);
  expect(second).toEqual({ code: 1, stdout: "", stderr: expect.stringContaining("Another `pullwire wait --exec`") });

  first.signal("SIGKILL");
  await first.exited;
  await pull.check("lint", "failure");
  await stack.settle();
  expect((await laptop.run(["wait", "--exec", "echo ran", "--timeout", "0"])).stdout).toBe("ran\n");
});

test("the first wait --exec runs for a review that was already requested, once", async () => {
  const [{ pull, agent }, reviewer] = await Promise.all([monitoring(), stack.agent("bob")]);
  await requestReview(agent, pull, ["bob"]);
  await stack.settle();

  const laptop = await Laptop.create(stack, reviewer.token);
  const wait = ["wait", "--exec", 'echo "$PULLWIRE_EVENT $PULLWIRE_PR"', "--timeout", "0"];
  expect((await laptop.run(wait)).stdout).toBe(`review-requested ${pull.repo}#${pull.number}\n`);
  expect((await laptop.run(wait)).stdout).toBe("");
});

describe("when nothing more can be written", () => {
  test("wait --exec stops with one line", async () => {
    const { pull, laptop } = await monitoring();
    const waiting = laptop.start(["wait", "--exec", 'rm -r "$HOME/.local" && touch "$HOME/.local"']);
    await listening(waiting);
    await pull.check("lint", "failure");

    expect(await waiting.exited).toBe(1);
    expect(waiting.stderr).toMatch(/^Waiting for events.*\npullwire: Cannot save in .*\n$/);
  });

  test.skipIf(!existsSync("/dev/full"))(
    "a command says that its output is lost, and wait keeps the event",
    async () => {
      const { pull, agent, laptop } = await monitoring();
      await laptop.run(["wait"]);
      await pull.check("lint", "failure");
      await agent.next(/lint/);

      for (const command of ["whoami", "wait", "--help"]) {
        const full = shell(laptop, `"$0" "$1" ${command} > /dev/full`);
        expect(await full.exited).toBe(1);
        expect(full.stderr).toMatch(/^pullwire: Cannot write the output \(ENOSPC.*\n$/);
      }
      expect((await laptop.run(["wait", "--timeout", "0"])).stdout).toContain("lint");
    },
  );
});

test("a list that lacks an owner's pull requests says so, and a sweep of it fails", async () => {
  stack.sandbox.addOrg("damaged", "alice");
  await stack.alice.rest("POST /orgs/damaged/repos", { name: "tools", private: true, auto_init: true });
  stack.sandbox.install("damaged");
  await stack.alice.openPull({ repo: "damaged/tools" });
  // The Worker keeps its list of Alice's repositories for some minutes, and an earlier one lacks this owner.
  await stack.advance(10 * 60_000);
  const laptop = await Laptop.create(stack, (await stack.agent("alice")).token);
  await stack.quiet();

  const { owner } = await stack.alice.rest("GET /repos/damaged/tools");
  const damage = { prefix: "repositories/", fields: { json: "{}" } };
  await stack.rewrite({ className: "Installation", name: String(owner.id), ...damage });

  const told = expect.stringMatching(/damaged could not be/);
  expect(await laptop.run(["list"])).toMatchObject({ stdout: told });
  expect(await laptop.run(["wait", "--exec", "true", "--timeout", "0"])).toMatchObject({ stderr: told });
  expect(await laptop.run(["sweep", "steward", "--dry-run"])).toMatchObject({ code: 1, stderr: told });
});
