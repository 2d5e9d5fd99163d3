import { afterAll, expect, test } from "vitest";
import { personHeaders } from "../support/browser.ts";
import { startStack } from "../support/stack.ts";
import { PiHome } from "./home.ts";

const stack = await startStack();
const home = await PiHome.create();
const pi = await home.start({ env: { GITHUB_TOKEN: stack.bob.token } });

const login = async () => JSON.parse((await pi.call("pullwire_context")).text).agent;

afterAll(async () => {
  await home.close();
  await stack.close();
  expect(pi.errors).toEqual([]);
});

test("waiting for the browser can be cancelled", async () => {
  const typing = pi.type(`/pullwire login ${stack.url}`);
  (await pi.dialogs.take()).answer(/Cancel/);
  await typing;

  await pi.notice(/cancelled/);
  expect(await login()).toBeUndefined();
});

test("login asks for the server, waits for consent, and brings the tools without a restart", async () => {
  const typing = pi.type("/pullwire login");
  (await pi.dialogs.take()).answer(` ${stack.url}/mcp `);

  const [link = ""] = /http\S+/.exec((await pi.dialogs.take()).title) ?? [];
  const body = new URLSearchParams({ decision: "allow", name: "pi", scope: "write", reach: "all" });
  await fetch(link, { method: "POST", headers: await personHeaders(stack, "alice"), body });
  await typing;

  await pi.notice(/Signed in .* as alice\/pi/);
  expect(await login()).toBe("alice/pi");
  expect(home.model.turns.all.at(-1)?.tools).toContain("pr_monitor");
  await expect.poll(() => pi.status).toBeUndefined();
});

test("--with-token signs in without a browser, and the tools use the new login", async () => {
  const repo = await stack.createRepo();
  const pull = await repo.openPull({ files: { "a.txt": "1\n" } });

  await pi.type("/pullwire login --with-token");
  await pi.notice(/as bob\/pi: read, write in all/);

  await pi.call("pr_monitor", { action: "start", ...pull.ref });
  await pi.message(/monitor started/);
  expect(await login()).toBe("bob/pi");
});

test("a login that is made in another terminal holds from the next prompt", async () => {
  const { token } = await stack.agent("mallory");
  home.write(".config/pullwire/config.json", { agents: { pi: { url: stack.url, token } } });

  expect((await pi.call("pr_status", { pr: "acme/widgets#1" })).text).toContain("acme/widgets was not found");
});
