import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, expect, test } from "vitest";
import { packageRoot } from "../../client/cli/package.ts";
import { startStack } from "../support/stack.ts";

/** The others need the suite's own fixture tools, or prompts, resources, logging or sessions, which we do not offer. */
const SCENARIOS = ["server-initialize", "ping", "tools-list", "dns-rebinding-protection"];

const stack = await startStack();
const { token } = await stack.agent("alice");

// The suite cannot send a token, so this adds one and changes nothing else.
const proxy = createServer((incoming, outgoing) => {
  const options = { method: incoming.method, headers: { ...incoming.headers, authorization: `Bearer ${token}` } };
  const forwarded = request(stack.url + incoming.url, options, (answer) =>
    answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)),
  );

  incoming.pipe(forwarded.on("error", () => outgoing.destroy()));
});
await once(proxy.listen(0, "127.0.0.1"), "listening");

afterAll(() => {
  proxy.close().closeAllConnections();
  return stack.close();
});

test.each(SCENARIOS)("MCP conformance: %s", async (scenario) => {
  const url = `http://127.0.0.1:${proxy.address().port}/mcp?toolsets=all`;
  const suite = join(packageRoot, "node_modules/.bin/conformance");
  const { stdout } = await promisify(execFile)(suite, ["server", "--url", url, "--scenario", scenario]);

  expect(stdout).toMatch(/Passed: ([1-9]\d*)\/\1, 0 failed/);
});
