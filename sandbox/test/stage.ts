import { createPrivateKey } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer, type IncomingHttpHeaders } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { SignJWT } from "jose";
import { afterAll, afterEach, expect } from "vitest";
import { startSandbox } from "../index.ts";
import { replyProblems, webhookProblems } from "./official-schemas.ts";

/** Tests read replies loosely; the official schemas are what checks their shape. */
type Json = ReturnType<typeof JSON.parse>;
export type Reply = { status: number; headers: Headers; body: Json };
export type Received = { title: string; path: string; headers: IncomingHttpHeaders; raw: string; payload: Json };

export const stateDir = await mkdtemp(join(tmpdir(), "sandbox-"));
export const sandbox = await startSandbox({ port: 0, stateDir });
const received: Received[] = [];
export const asWorker = { "user-agent": "pullwire/test" };

const departures: string[] = [];

const receiver = createServer(async (request, response) => {
  const { headers, url: path = "" } = request;
  const raw = await text(request);
  const payload = JSON.parse(raw.startsWith("payload=") ? (new URLSearchParams(raw).get("payload") ?? "") : raw);
  const name = String(headers["x-github-event"]);
  received.push({ title: [name, payload.action].filter(Boolean).join("."), path, headers, raw, payload });
  response.writeHead(path === "/broken" ? 500 : 202).end();
}).listen(0, "127.0.0.1");
await once(receiver, "listening");

const address = receiver.address();
export const receiverUrl = `http://127.0.0.1:${typeof address === "object" && address?.port}`;
sandbox.deliverTo(receiverUrl);
// The seeded App takes only what Pullwire uses, and these tests cover all that the sandbox sends.
sandbox.setEvents({ check_suite: true, dependabot_alert: true, issues: true, label: true, merge_group: true });

/** The webhooks that have arrived since this was last called. */
export async function webhooks(): Promise<Received[]> {
  await sandbox.idle();
  const arrived = received.splice(0);
  for (const { headers, payload } of arrived) {
    departures.push(...webhookProblems({ name: String(headers["x-github-event"]), action: payload.action, payload }));
  }
  return arrived;
}

export const webhookTitles = async (): Promise<string[]> => (await webhooks()).map(({ title }) => title).sort();

export async function setFaults(faults: object): Promise<void> {
  await fetch(`${sandbox.url}/_sandbox/faults`, { method: "PUT", body: JSON.stringify(faults) });
}

// Every successful REST reply and every webhook of every test is held to the official schemas.
afterEach(async () => {
  await setFaults({});
  await webhooks();
  expect([...new Set(departures.splice(0))].join("\n")).toBe("");
});

afterAll(async () => {
  await sandbox.close();
  receiver.close().closeAllConnections();
  await rm(stateDir, { recursive: true });
});

/** Calls `"METHOD /path"` as a login, or with a token. */
export async function call(who: string, route: string, body?: unknown, headers?: object): Promise<Reply> {
  const [method = "", path = ""] = route.split(" ");
  const response = await fetch(`${sandbox.url}${path === "/graphql" ? "/api" : "/api/v3"}${path}`, {
    method,
    headers: { authorization: `Bearer ${sandbox.tokenOf(who) || who}`, ...headers },
    body: JSON.stringify(body),
    redirect: "manual",
  });

  const isJson = response.headers.get("content-type")?.includes("json");
  const reply = {
    status: response.status,
    headers: response.headers,
    body: await (isJson ? response.json() : response.text()),
  };
  if (response.ok && path !== "/graphql" && (isJson || reply.status === 204)) {
    departures.push(...replyProblems(method, path, reply.status, reply.body).map((problem) => `${route}: ${problem}`));
  }
  return reply;
}

/** The body of a call that must succeed. */
export async function ok(who: string, route: string, body?: unknown, headers?: object): Promise<Json> {
  const reply = await call(who, route, body, headers);
  expect(reply.status, `${route}: ${JSON.stringify(reply.body)}`).toBeLessThan(300);
  return reply.body;
}

export const statusOf = async (...request: Parameters<typeof call>): Promise<number> => (await call(...request)).status;
export const graphql = (who: string, query: string, headers?: object): Promise<Json> =>
  ok(who, "POST /graphql", { query }, headers);

export function appJwt(
  { id, privateKey }: { id: number; privateKey: string } = sandbox.app,
  minutes = 9,
): Promise<string> {
  return new SignJWT()
    .setProtectedHeader({ alg: "RS256" })
    .setIssuer(String(id))
    .setIssuedAt(new Date(sandbox.now()))
    .setExpirationTime(new Date(sandbox.now() + minutes * 60_000))
    .sign(createPrivateKey(privateKey));
}

export async function installationToken(limits?: object): Promise<string> {
  return (await ok(await appJwt(), `POST /app/installations/${sandbox.app.installationId}/access_tokens`, limits))
    .token;
}
