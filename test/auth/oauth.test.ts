import { once } from "node:events";
import { createServer } from "node:http";
import { AxeBuilder } from "@axe-core/playwright";
import { Client, StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { launchBrowser, noBrowser, pageHeaders } from "../support/browser.ts";
import { startStack } from "../support/stack.ts";

const HOUR = 3_600_000;

/** The web as the Worker finds it: these documents and the sandbox. Nothing leaves the machine. */
const web = vi.hoisted(() => ({ documents: new Map(), asked: [] }));

vi.mock("../support/build.ts", async (original) => {
  const { fetch, Response } = await import("miniflare");

  function outboundService(request) {
    if (new URL(request.url).hostname === "127.0.0.1") return fetch(request, { redirect: "manual" });

    web.asked.push(request.url);
    const document = web.documents.get(request.url);
    return document ? Response.json(document) : new Response(null, { status: 404 });
  }

  return {
    async testBuild(directory) {
      const { script, options } = await (await original()).testBuild(directory);
      return { script, options: { ...options, outboundService } };
    },
  };
});

const stack = await startStack();
afterAll(() => stack.close());

const listener = createServer((_request, response) => response.end("Back at the host."));
await once(listener.listen(0, "127.0.0.1"), "listening");
const redirectUrl = `http://127.0.0.1:${listener.address().port}/callback`;
afterAll(() => listener.close().closeAllConnections());

let browser: Browser;

/** An MCP host that knows only the URL. */
class Host {
  redirectUrl = redirectUrl;
  saved = {};

  constructor(name: string) {
    this.clientMetadata = { client_name: name, redirect_uris: [redirectUrl], token_endpoint_auth_method: "none" };
  }

  clientInformation = () => this.saved.client;
  tokens = () => this.saved.tokens;
  codeVerifier = () => this.saved.verifier;
  discoveryState = () => this.saved.discovery;
  saveClientInformation = (client) => Object.assign(this.saved, { client });
  saveTokens = (tokens) => Object.assign(this.saved, { tokens });
  saveCodeVerifier = (verifier) => Object.assign(this.saved, { verifier });
  saveDiscoveryState = (discovery) => Object.assign(this.saved, { discovery });
  redirectToAuthorization = (url) => Object.assign(this.saved, { url: url.href });

  /** Names itself by a metadata document, and so does not register. */
  publish(url: string, changes = {}) {
    const grant_types = ["authorization_code", "refresh_token"];
    web.documents.set(url, { client_id: url, grant_types, ...this.clientMetadata, ...changes });
    return Object.assign(this, { clientMetadataUrl: url });
  }

  transport() {
    return new StreamableHTTPClientTransport(new URL("/mcp?toolsets=all", stack.url), { authProvider: this });
  }

  async connect() {
    const client = new Client({ name: "host", version: "1.0.0" });
    await client.connect(this.transport());
    return client;
  }

  /** Goes as far as the consent page. */
  async ask(login: string, edit = (_query: URLSearchParams) => {}) {
    await expect(this.connect()).rejects.toThrow(UnauthorizedError);
    const url = new URL(this.saved.url);
    edit(url.searchParams);

    const page = await browser.newPage();
    await page.goto(url.href);
    await page.getByRole("button", { name: login }).click();
    await page.waitForURL(`${stack.url}/**`);
    return page;
  }

  async answer(page: Page, button: string) {
    await page.getByRole("button", { name: button }).click();
    await page.waitForURL(`${redirectUrl}*`);
    const { searchParams } = new URL(page.url());
    await page.close();
    return searchParams;
  }

  async allow(page: Page) {
    await this.transport().finishAuth(await this.answer(page, "Allow"));
    return this;
  }

  post(form: Record<string, string>) {
    const body = new URLSearchParams({ client_id: this.saved.client.client_id, ...form });
    return fetch(`${stack.url}/oauth/token`, { method: "POST", body });
  }

  async refresh(token = this.saved.tokens.refresh_token, form = {}) {
    return (await this.post({ grant_type: "refresh_token", refresh_token: token, ...form })).json();
  }
}

async function connected(name: string, login = "alice") {
  const host = new Host(name);
  return host.allow(await host.ask(login));
}

function api(token: string, path: string, method = "GET") {
  return fetch(stack.url + path, { method, headers: { authorization: `Bearer ${token}` } });
}

async function me(token: string) {
  return (await api(token, "/api/me")).json();
}

test("a refusal leads a host to metadata that offers CIMD, registration and PKCE", async () => {
  const refusal = await fetch(`${stack.url}/mcp`, { method: "POST" });
  const [, address] = /resource_metadata="(.+?)"/.exec(refusal.headers.get("www-authenticate"));
  const resource = await (await fetch(address)).json();
  const server = await (
    await fetch(`${resource.authorization_servers[0]}/.well-known/oauth-authorization-server`)
  ).json();

  expect(resource).toMatchObject({ resource: `${stack.url}/mcp`, scopes_supported: ["read", "write"] });
  expect(server).toMatchObject({
    client_id_metadata_document_supported: true,
    registration_endpoint: `${stack.url}/oauth/register`,
    code_challenge_methods_supported: ["S256"],
  });
});

describe("a stranger", () => {
  const register = (metadata) =>
    fetch(`${stack.url}/oauth/register`, {
      method: "POST",
      body: JSON.stringify({ redirect_uris: [redirectUrl], ...metadata }),
    });

  async function footprint() {
    const { keys } = await (await stack.worker.miniflare.getKVNamespace("OAUTH_KV")).list();
    return { keys, accountCalls: (await stack.usage()).calls.Account, fetched: [...web.asked] };
  }

  test("stores nothing, wakes no account and has no URL fetched", async () => {
    const before = await footprint();
    const { clientMetadataUrl: client_id } = new Host("Stranger").publish("https://stranger.test/client.json");
    const token = `${(await stack.alice.rest("GET /user")).id}:guessed:secret`;

    const answers = [];
    for (const form of [
      { grant_type: "refresh_token", refresh_token: token },
      { grant_type: "authorization_code", code: token },
      { grant_type: "client_credentials" },
      { token },
    ]) {
      const body = new URLSearchParams({ client_id, ...form });
      const response = await fetch(`${stack.url}/oauth/token`, { method: "POST", body });
      answers.push(response.ok || (await response.json()).error);
    }

    expect((await register({ client_name: "Stranger" })).status).toBe(201);
    expect(await footprint()).toEqual(before);
    expect(answers).toEqual(["invalid_grant", "invalid_grant", "unsupported_grant_type", true]);
  });

  test.each([
    [{ redirect_uris: [] }, /redirect_uris/],
    [{ redirect_uris: [`${redirectUrl}/${"x".repeat(2000)}`] }, /1000 characters/],
  ])("is told what is wrong with a registration (%#)", async (metadata, cause) => {
    expect(await (await register(metadata)).json()).toEqual({
      error: "invalid_client_metadata",
      error_description: expect.stringMatching(cause),
    });
  });
});

describe.skipIf(noBrowser)("in a browser", () => {
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterAll(() => browser.close());

  test("a host that knows only the URL gets the agent that its person chose", async () => {
    const repo = await stack.createRepo();
    const pull = await repo.openPull({ files: { "a.txt": "1\n" } });
    const host = new Host("Claude Code");

    const page = await host.ask("bob", (query) => query.set("scope", "read write merge"));
    expect(await page.getByRole("heading").textContent()).toBe("Connect Claude Code to Pullwire");
    expect(await page.getByLabel("Agent name").inputValue()).toBe("claude-code");
    expect(await page.getByRole("checkbox", { name: /^Merge/ }).isChecked()).toBe(false);

    await page.getByLabel("Agent name").fill("laptop");
    await page.getByLabel("Only those you select").check();
    await page.getByLabel(repo.name).check();
    expect((await new AxeBuilder({ page }).options({ preload: false }).setLegacyMode().analyze()).violations).toEqual(
      [],
    );
    await host.allow(page);

    const client = await host.connect();
    const inside = await client.callTool({ name: "pr_status", arguments: pull.ref });
    const outside = await client.callTool({ name: "pr_status", arguments: { pr: "acme/widgets#1" } });
    await client.close();

    expect(inside.content[0].text).toContain(pull.headSha);
    expect(outside.content[0].text).toContain("Repository acme/widgets was not found");
    expect(await me(host.tokens().access_token)).toMatchObject({
      agent: "bob/laptop",
      scopes: ["read", "write"],
      repos: [repo.name],
    });
  });

  test("a host with a metadata document signs in without registering, and its publisher is named", async () => {
    const host = new Host("Published").publish("https://host.test/client.json");
    const page = await host.ask("alice");
    expect(await page.locator("form").textContent()).toContain("Published by host.test");

    await host.allow(page);
    await (await host.connect()).close();
    expect(host.clientInformation().client_id).toBe("https://host.test/client.json");
    expect(await me((await host.refresh()).access_token)).toMatchObject({ agent: "alice/published" });
  });

  test("a metadata document cannot speak for another's address", async () => {
    const host = new Host("Impostor").publish("https://other.test/client.json", {
      client_id: "https://host.test/client.json",
    });

    expect(await (await host.ask("alice")).getByRole("heading").textContent()).toBe("This app cannot be connected");
  });

  test("a client with a secret must show it, and a token names the scopes that it really has", async () => {
    const host = new Host("Confidential");
    host.clientMetadata.token_endpoint_auth_method = "client_secret_post";
    await host.allow(await host.ask("alice"));
    const { client_secret } = host.clientInformation();

    expect(await host.refresh(undefined, { client_secret: "wrong" })).toMatchObject({ error: "invalid_client" });
    expect(await host.refresh(undefined, { client_secret, scope: "read" })).toMatchObject({ scope: "read write" });
  });

  test("a client's name stays text, a mistake keeps the choices, and cancelling grants nothing", async () => {
    const host = new Host("<img src=x> Evil");
    const page = await host.ask("carol");
    expect(await page.getByRole("heading").textContent()).toBe("Connect <img src=x> Evil to Pullwire");

    await page.getByLabel("Agent name").fill("two words");
    await page.getByRole("checkbox", { name: /^Write/ }).uncheck();
    await page.getByRole("button", { name: "Allow" }).click();
    expect(await page.getByRole("alert").textContent()).toContain("letters, digits");
    expect(await page.getByRole("checkbox", { name: /^Write/ }).isChecked()).toBe(false);

    const listed = await (
      await page.request.get(`${stack.url}/api/tokens`, { headers: await pageHeaders(page) })
    ).json();
    expect(listed.agents).toEqual([]);
    expect((await host.answer(page, "Cancel")).get("error")).toBe("access_denied");
  });

  test("a double click on Allow connects one agent, once", async () => {
    const host = new Host("Hasty");
    const page = await host.ask("mallory");

    // The first request arrives, and its answer is never followed.
    await page.route(
      `${stack.url}/authorize?*`,
      (route) => route.fetch({ maxRedirects: 0 }).then(() => route.abort("aborted")),
      {
        times: 1,
      },
    );
    const cutOff = page.waitForEvent("requestfailed");
    await page.getByRole("button", { name: "Allow" }).click({ noWaitAfter: true });
    await cutOff;
    await host.allow(page);

    const { agents } = await (await api(host.tokens().access_token, "/api/tokens")).json();
    expect(agents.map(({ agent }) => agent)).toEqual(["mallory/hasty"]);
  });

  test("merge without write is said to bring write", async () => {
    const page = await new Host("Merger").ask("carol");
    const notice = page.getByText("Merge needs Write");

    await page.getByRole("checkbox", { name: /^Merge/ }).check();
    expect(await notice.isVisible()).toBe(false);
    await page.getByRole("checkbox", { name: /^Write/ }).uncheck();
    expect(await notice.isVisible()).toBe(true);
    await page.close();
  });

  test("a redirect that the client did not register is never followed", async () => {
    const page = await new Host("Redirector").ask("alice", (query) =>
      query.set("redirect_uri", `${stack.sandbox.url}/elsewhere`),
    );

    expect(await page.getByRole("heading").textContent()).toBe("This app cannot be connected");
  });

  test("a code is no use without its PKCE verifier", async () => {
    const host = new Host("Intercepted");
    const code = (await host.answer(await host.ask("alice"), "Allow")).get("code");
    const response = await host.post({
      grant_type: "authorization_code",
      code,
      redirect_uri: redirectUrl,
      code_verifier: "x".repeat(43),
    });

    expect(await response.json()).toMatchObject({ error: "invalid_grant" });
  });

  test("the same host on a second laptop leaves the first signed in", async () => {
    const hosts = [await connected("Twin"), await connected("Twin")];
    const names = await Promise.all(hosts.map(async (host) => (await me(host.tokens().access_token)).name));

    expect(names).toEqual(["twin", "twin-2"]);
  });

  test("ten simultaneous refreshes leave everyone signed in", async () => {
    const host = await connected("Shared");
    const first = await Promise.all(Array.from({ length: 10 }, () => host.refresh()));
    await stack.evict();
    first.push(await host.refresh());

    await stack.advance(25 * HOUR);
    const second = await Promise.all(first.map((tokens) => host.refresh(tokens.refresh_token)));

    for (const tokens of second) expect(await me(tokens.access_token)).toMatchObject({ agent: "alice/shared" });
    expect(await host.refresh(first[0].refresh_token, { client_id: "another" })).toMatchObject({
      error: "invalid_client",
    });
    expect(await host.refresh()).toMatchObject({ error: "invalid_grant" });
  });

  test("GitHub's token is refreshed once, however many calls find it expired", async () => {
    const { access_token: token } = (await connected("Patient", "carol")).tokens();
    await stack.advance(9 * HOUR);
    await stack.clearRequests();

    const paths = [
      "/api/tokens",
      "/api/freezes",
      "/api/dashboard?repo=acme/widgets",
      "/api/dashboard?repo=acme/gadgets",
    ];
    const answers = await Promise.all(paths.map(async (path) => (await api(token, path)).text()));

    expect(answers.join()).not.toMatch(/Sign in again|was not found/);
    expect((await stack.requests()).filter(({ path }) => path.startsWith("/login/"))).toHaveLength(1);
  });

  test("revoking the agent ends its grant, and giving up the grant ends its agent", async () => {
    const [revoked, leaving] = [await connected("Revoked"), await connected("Leaving")];
    const other = await stack.agent("alice");

    await api(other.token, "/api/tokens/revoked", "DELETE");
    expect((await api(revoked.tokens().access_token, "/mcp", "POST")).status).toBe(401);
    expect(await revoked.refresh()).toMatchObject({ error: "invalid_grant" });

    const names = async () => (await (await api(other.token, "/api/tokens")).json()).agents.map(({ name }) => name);
    await leaving.post({ token: `${leaving.tokens().refresh_token}x` });
    expect(await names()).toContain("leaving");
    await leaving.post({ token: leaving.tokens().refresh_token });
    expect(await names()).not.toContain("leaving");
  });

  test("revoking the App's authorisation signs out what came from it, and a replay of that does not", async () => {
    const host = await connected("Authorised", "bob");
    const traded = await stack.agent("bob");
    const { id } = await stack.bob.rest("GET /user");

    await stack.deliver("github_app_authorization", { action: "revoked", sender: { id } });
    await stack.settle();
    expect((await api(host.tokens().access_token, "/api/me")).status).toBe(200);

    stack.sandbox.revokeAuthorization("bob");
    await stack.settle();
    expect((await api(host.tokens().access_token, "/api/me")).status).toBe(401);
    expect((await api(traded.token, "/api/me")).status).toBe(200);
  });

  test("no GitHub credential reaches the log", () => {
    expect(JSON.stringify(stack.logs)).toContain("signed-in");
    expect(JSON.stringify(stack.logs)).not.toMatch(/gh[uprs]_|pw[sl]?_/);
  });
});
