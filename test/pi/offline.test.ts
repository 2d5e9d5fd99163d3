import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { PiHome } from "./home.ts";

const home = await PiHome.create();
afterAll(() => home.close());

const TOKEN = "a-token-that-nobody-should-see";

/** Accepts connections and never answers. */
async function silentServer() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());

  const env = { PULLWIRE_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, PULLWIRE_TOKEN: TOKEN };
  return { server, env };
}

test("with no server set, Pi works, and the model and the person are told what to do", async () => {
  const pi = await home.start();

  expect(JSON.parse((await pi.call("pullwire_context")).text)).toEqual({
    problems: [expect.stringMatching(/is not signed in.*\/pullwire login/)],
  });
  expect((await pi.call("pullwire_tools", { toolsets: ["issue"] })).text).toContain("Call pullwire_context");
  expect(pi.status).toBe("pullwire · not signed in");
  expect(pi.notices.all).toEqual([]);

  await pi.type("/pullwire helth");
  await pi.notice(/no \/pullwire helth.*health/);

  await Promise.all([pi.type("/pullwire settings"), pi.dialogs.take().then((dialog) => dialog.answer(/off/))]);
  await pi.notice(/status line is off/);
  await pi.request("new_session");
  expect(pi.status).toBeUndefined();

  await pi.type("/pullwire settings footer on");
  expect(pi.status).toBe("pullwire · not signed in");
  expect(pi.errors).toEqual([]);
});

test("an unreachable server gives one message", async () => {
  const { server, env } = await silentServer();
  let attempts = 0;
  server.on("connection", (socket) => {
    attempts++;
    socket.end("HTTP/1.1 503 Service Unavailable\r\nconnection: close\r\n\r\n");
  });
  const pi = await home.start({ env });

  await expect.poll(() => attempts).toBeGreaterThan(6);
  expect(pi.notices.all).toEqual([{ text: expect.stringContaining(`${env.PULLWIRE_URL} answered 503`) }]);
  expect(pi.status).toBe("pullwire · not connected");
});

test("a server that never answers holds up neither a turn nor the exit, and no tool shows a token", async () => {
  const { env } = await silentServer();
  home.write(".config/pullwire/config.json", {
    agents: { claude: { url: env.PULLWIRE_URL, token: `${TOKEN}-either` } },
  });
  const pi = await home.start({ env: { ...env, PULLWIRE_TOKEN: "another-token-of-some-length" } });

  const { text } = await pi.call("bash", { command: "echo $PULLWIRE_TOKEN; cat ~/.config/pullwire/config.json" });
  expect(text.match(/\[token hidden\]/g)).toHaveLength(2);
  expect(home.model.turns.all.at(-1)?.context).not.toMatch(/another-token|a-token/);

  await pi.stop();
  expect(pi.notices.all).toEqual([]);
});
