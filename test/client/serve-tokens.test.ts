import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Launched } from "../support/process.ts";

test("a restart revives no revoked token, and ends none that took its name", async () => {
  const state = mkdtempSync(join(tmpdir(), "pullwire-serve-"));
  const args = ["client/cli/main.ts", "serve", "--json", "--port", "0", "--state", state];
  let server: Launched;
  onTestFinished(async () => {
    await server.end();
    rmSync(state, { recursive: true, force: true, maxRetries: 3 });
  });

  async function start() {
    await server?.end();
    server = new Launched(process.execPath, args);
    return JSON.parse((await server.printed(/.*\n/))[0]);
  }

  const before = await start();
  for (const { token } of [before.users.alice, before.users.bob]) {
    await fetch(`${before.url}/api/tokens/agent`, { method: "DELETE", headers: { authorization: `Bearer ${token}` } });
  }
  const created = await fetch(`${before.url}/api/tokens`, {
    method: "POST",
    headers: { authorization: `GitHub ${before.users.bob.github}` },
    body: JSON.stringify({ name: "agent", scopes: ["read"] }),
  });
  const successor = await created.json();

  const after = await start();
  const me = async ({ token }) =>
    (await fetch(`${after.url}/api/me`, { headers: { authorization: `Bearer ${token}` } })).json();

  expect(await me(before.users.alice)).toHaveProperty("error");
  expect(await me(before.users.bob)).toHaveProperty("error");
  expect(await me(successor)).toMatchObject({ agent: "bob/agent", scopes: ["read"] });
  expect(await me(after.users.alice)).toMatchObject({ agent: "alice/agent" });
  expect(await me(after.users.bob)).toMatchObject({ agent: "bob/agent-2" });
  expect(after.users.carol).toEqual(before.users.carol);
  expect(server.stderr).toMatch(/alice\/agent was revoked.*\n(.*\n)*.*bob\/agent-2/);

  expect((await start()).users).toEqual(after.users);
});
