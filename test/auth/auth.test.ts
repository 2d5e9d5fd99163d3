import { once } from "node:events";
import { request } from "node:http";
import { tmpdir } from "node:os";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { buildWorker } from "../../client/cli/serve/build.ts";
import { personHeaders, signInLink } from "../support/browser.ts";
import { startStack } from "../support/stack.ts";

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;

const stack = await startStack({ bindings: { AGENT_GITHUB_REQUESTS_PER_HOUR: "20", AGENT_CALLS_PER_MINUTE: "120" } });
afterAll(() => stack.close());

const bearer = ({ token }) => ({ authorization: `Bearer ${token}` });
const inPerson = ({ token }) => ({ authorization: `GitHub ${token}` });

async function send(route: string, headers: Record<string, string>, body?: unknown) {
  const [method, path] = route.split(" ");
  const response = await fetch(stack.url + path, { method, headers, body: JSON.stringify(body), redirect: "manual" });
  const text = await response.text();

  return { status: response.status, headers: response.headers, text, json: text.startsWith("{") && JSON.parse(text) };
}

async function openSocket(path: string, headers: Record<string, string>) {
  const socket = new WebSocket(stack.url.replace("http", "ws") + path, { headers });
  const opened = await Promise.race([
    once(socket, "open").then(() => true),
    once(socket, "close").then(() => false),
  ]).catch(() => false);

  return opened ? socket : undefined;
}

describe("sessions", () => {
  test("a link gives one browser an HttpOnly, SameSite cookie, once", async () => {
    const link = await signInLink(stack, "alice", "/agents");
    const answers = await Promise.all([1, 2, 3].map(() => fetch(link, { redirect: "manual" })));
    const [winner, ...others] = answers.sort((left, right) => left.status - right.status);

    expect(winner.headers.get("location")).toBe(`${stack.url}/agents`);
    expect(winner.headers.get("set-cookie")).toMatch(/HttpOnly.*SameSite=Lax/);
    expect(others.map(({ status }) => status)).toEqual([401, 401]);
  });

  test.each(["//elsewhere.invalid/", "/\\elsewhere.invalid", "https://elsewhere.invalid", "javascript:alert(1)"])(
    "signing in never leads on to %s",
    async (next) => {
      const response = await fetch(await signInLink(stack, "alice", next), { redirect: "manual" });

      expect(response.headers.get("location")).toBe(`${stack.url}/`);
    },
  );

  test("GitHub's answer is taken only in the browser that asked", async () => {
    const { headers } = await send("GET /sign-in", {});
    const granted = await fetch(headers.get("location"), {
      method: "POST",
      body: new URLSearchParams({ login: "bob" }),
      redirect: "manual",
    });
    const callback = `GET ${granted.headers.get("location").slice(stack.url.length)}`;
    const stranger = (await send("GET /sign-in", {})).headers.get("set-cookie").split(";")[0];

    expect((await send(callback, { cookie: stranger })).status).toBe(400);
    expect((await send(callback, { cookie: headers.get("set-cookie").split(";")[0] })).status).toBe(303);
  });

  test("a cookie changes nothing, and opens no socket, unless our own page asked", async () => {
    const { cookie, origin } = await personHeaders(stack, "alice");

    for (const foreign of [{}, { origin: "null" }, { origin: stack.sandbox.url }]) {
      expect((await send("POST /api/tokens", { cookie, ...foreign }, { name: "forged" })).status).toBe(403);
      expect(await openSocket("/api/dashboard/live?owner=acme", { cookie, ...foreign })).toBeUndefined();
    }

    const socket = await openSocket("/api/dashboard/live?owner=acme", { cookie, origin });
    expect(socket).toBeDefined();
    socket.close();
  });

  test("no kind of token passes for another", async () => {
    const { cookie } = await personHeaders(stack, "alice");
    const [name, session] = cookie.split("=");
    const { token } = await stack.agent("alice");
    const code = new URL(await signInLink(stack, "alice")).searchParams.get("code");

    for (const wrong of [session, session.replace("pws_", "pw_"), code, stack.alice.token, "1:x:y"]) {
      expect((await send("POST /mcp", bearer({ token: wrong }))).status).toBe(401);
    }
    for (const wrong of [token, token.replace("pw_", "pws_"), code.replace("pwl_", "pws_")]) {
      expect((await send("GET /api/me", { cookie: `${name}=${wrong}` })).status).toBe(401);
    }
    expect((await send("POST /mcp", { cookie })).status).toBe(401);
    expect((await send("POST /mcp", inPerson(stack.alice))).status).toBe(401);
    expect((await send("POST /api/tokens", inPerson({ token }), { name: "child" })).status).toBe(401);
  });

  test("signing out ends that session alone", async () => {
    const [leaving, staying] = [await personHeaders(stack, "bob"), await personHeaders(stack, "bob")];
    await send("POST /api/sign-out", leaving);

    expect((await send("GET /api/me", leaving)).status).toBe(401);
    expect((await send("GET /api/me", staying)).json).toMatchObject({ agent: "bob", login: "bob" });
  });

  test("a link lasts ten minutes, and a session thirty days", async () => {
    const [link, person] = [await signInLink(stack, "carol"), await personHeaders(stack, "carol")];

    await stack.advance(11 * MINUTE);
    expect((await fetch(link, { redirect: "manual" })).status).toBe(401);
    expect((await send("GET /api/me", person)).status).toBe(200);

    await stack.advance(30 * DAY);
    expect((await send("GET /api/me", person)).status).toBe(401);
  });

  test("someone who can only read a public repository does not get in", async () => {
    await stack.alice.rest(`PATCH /repos/${(await stack.createRepo()).name}`, { private: false });
    const answer = await send("POST /api/tokens", inPerson({ token: stack.sandbox.addUser("dave") }), { name: "cli" });

    expect(answer).toMatchObject({ status: 403, text: expect.stringContaining("dave has access to no repository") });
  });
});

describe("tokens", () => {
  test.for([
    [{ issues: "write" }, 403],
    [{ contents: "read" }, 403],
    [{ pull_requests: "write" }, 403],
    [{ contents: "read", pull_requests: "read" }, 201],
  ])("trading a fine-grained token with %j gives %i, since we would read for it", async ([permissions, status]) => {
    const token = stack.sandbox.addFineGrainedToken("alice", permissions);
    const answer = await send("POST /api/tokens", inPerson({ token }), { name: "fine" });

    expect(answer).toMatchObject({ status, text: expect.stringMatching(status === 403 ? /Contents and Pull/ : /pw_/) });
  });

  test("a stranger who keeps asking stops costing the team requests", async () => {
    const stranger = inPerson({ token: stack.sandbox.addUser("erin") });
    const ask = async () => (await send("POST /api/tokens", stranger, { name: "cli" })).status;

    const atOnce = await Promise.all(Array.from({ length: 8 }, ask));
    expect(atOnce.sort()).toEqual([403, 403, 403, 403, 403, 429, 429, 429]);

    await stack.evict();
    expect(await ask()).toBe(429);
    await stack.advance(5 * MINUTE);
    expect(await ask()).toBe(403);
  });

  test("an agent that signs in again keeps its monitors, unless it gets fewer rights", async () => {
    const pull = await (await stack.createRepo()).openPull({ files: { "a.txt": "1\n" } });
    await (await stack.agent("alice", { name: "again" })).call("pr_monitor", { action: "start", ...pull.ref });

    const monitorsWith = async (scopes) => {
      const issued = await send("POST /api/tokens", inPerson(stack.alice), { name: "again", scopes, replace: true });
      await stack.settle();
      return (await send(`GET /api/dashboard?repo=${pull.repo}`, bearer(issued.json))).json.pulls[0].monitors;
    };
    expect([await monitorsWith(["merge"]), await monitorsWith(["write"])]).toEqual([["alice/again"], []]);
  });

  test("the list shows who is connected and what each monitors, and no session", async () => {
    const pull = await (await stack.createRepo()).openPull({ files: { "a.txt": "1\n" } });
    const [busy, narrow] = [
      await stack.agent("carol", { name: "busy" }),
      await stack.agent("carol", { name: "narrow", repos: ["acme/gadgets"] }),
    ];
    await busy.call("pr_monitor", { action: "start", ...pull.ref });
    const socket = await openSocket("/events", bearer(busy));

    expect((await send("GET /api/tokens", await personHeaders(stack, "carol"))).json.agents).toMatchObject([
      { agent: "carol/busy", connected: true, monitors: [`${pull.repo}#1`] },
      { agent: "carol/narrow", connected: false, repos: ["acme/gadgets"] },
    ]);
    expect((await send("GET /api/tokens", bearer(narrow))).text).not.toContain(pull.repo);
    socket.close();
  });

  test("revoking a token ends its calls, sockets and monitors at once", async () => {
    const pull = await (await stack.createRepo()).openPull({ files: { "a.txt": "1\n" } });
    const [agent, person] = [await stack.agent("bob", { name: "doomed" }), await personHeaders(stack, "bob")];
    const monitors = async () => (await send(`GET /api/dashboard?repo=${pull.repo}`, person)).json.pulls[0]?.monitors;

    await agent.call("pr_monitor", { action: "start", ...pull.ref });
    await expect.poll(monitors).toEqual(["bob/doomed"]);
    const closed = once(await openSocket("/events", bearer(agent)), "close");

    await send("DELETE /api/tokens/doomed", person);
    expect((await closed)[0].code).toBe(4401);
    expect((await send("POST /mcp", bearer(agent))).status).toBe(401);
    await expect.poll(monitors).toEqual([]);
  });

  test("a name is taken over only on purpose, and its old token and sockets then end", async () => {
    const mint = (more = {}) => send("POST /api/tokens", inPerson(stack.bob), { name: " Laptop ", ...more });
    const first = (await mint()).json;
    const closed = once(await openSocket("/events", bearer(first)), "close");
    expect(first).toMatchObject({ agent: "bob/laptop", scopes: ["read", "write"] });

    expect((await mint()).text).toContain("already have an agent named laptop");
    expect((await mint({ replace: true, scopes: ["merge"] })).json.scopes).toEqual(["read", "write", "merge"]);
    expect((await closed)[0].code).toBe(4401);
    expect((await send("GET /api/me", bearer(first))).status).toBe(401);
  });

  test.each([
    [{ name: "person:x" }, "letters, digits"],
    [{ name: "a", scope: ["read"] }, 'did you mean \\"scopes\\"'],
    [{ name: "a", repos: [] }, "at least one"],
    [{ name: "a", repos: Array(101).fill("acme/gadgets") }, "at most 100"],
    [{ name: "a", repos: ["acme/widgets"] }, "acme/widgets was not found"],
    [undefined, "JSON object"],
  ])("bad request %# is refused", async (body, cause) => {
    expect((await send("POST /api/tokens", inPerson(stack.mallory), body)).text).toContain(cause);
  });
});

describe("freezes", () => {
  test("an agent with maintain rights can freeze, and only its person can lift that", async () => {
    const { name: target } = await stack.createRepo();
    const [agent, person] = [await stack.agent("alice"), await personHeaders(stack, "alice")];
    const seenBy = async (login) => (await send("GET /api/freezes", bearer(await stack.agent(login)))).json.freezes;

    expect((await send("POST /api/freeze", bearer(await stack.agent("bob")), { target, reason: "x" })).status).toBe(
      403,
    );
    await send("POST /api/freeze", bearer(agent), { target: target.toUpperCase(), reason: "release" });
    expect([await seenBy("bob"), await seenBy("mallory")]).toMatchObject([[{ target, reason: "release" }], []]);

    expect((await send("POST /api/unfreeze", bearer(agent), { target })).status).toBe(401);
    expect((await send("POST /api/unfreeze", inPerson(stack.bob), { target })).status).toBe(403);
    expect((await send("POST /api/unfreeze", person, { target })).json).toEqual({ lifted: true });
    expect(await seenBy("bob")).toEqual([]);
  });

  test("a freeze is listed under its repository's present name", async () => {
    const { name } = await stack.createRepo();
    const person = await personHeaders(stack, "alice");
    await send("POST /api/freeze", person, { target: name, reason: "release" });

    await stack.alice.rest(`PATCH /repos/${name}`, { name: "renamed" });
    await stack.settle();
    expect((await send("GET /api/freezes", person)).json.freezes).toMatchObject([{ target: "acme/renamed" }]);
  });

  test("an owner's freeze takes maintain rights on all of it, and outlasts a repository's", async () => {
    const { name } = await stack.createRepo();
    await stack.alice.rest(`PUT /repos/${name}/collaborators/bob`, { permission: "maintain" });
    const [alice, bob] = [await personHeaders(stack, "alice"), await personHeaders(stack, "bob")];
    const request = { target: "acme", reason: "incident" };

    expect((await send("POST /api/freeze", bob, request)).status).toBe(403);
    expect((await send("POST /api/freeze", alice, request)).json).toMatchObject({ ...request, by: "alice" });
    expect((await send("POST /api/unfreeze", bob, { target: name })).json).toMatchObject({
      lifted: false,
      remaining: request,
    });
    expect((await send("POST /api/unfreeze", alice, { target: "acme" })).json).toEqual({ lifted: true });
  });
});

describe("the rate limit", () => {
  test.each([
    ["a head that does not exist", { headSha: "0000000" }],
    ["a pull request that does not exist", { pr: 999 }],
  ])("a loop on %s is stopped, and other agents go on", async (_what, mistake) => {
    const pull = await (await stack.createRepo()).openPull({ files: { "a.txt": "1\n" } });
    const [looping, other] = [await stack.agent("alice"), await stack.agent("alice")];
    await other.call("pr_status", pull.ref);

    await stack.quiet();
    await stack.clearRequests();

    for (let calls = 0; calls < 40; calls++)
      await looping.call("pr_status", { ...pull.ref, ...mistake }).catch(() => {});
    expect((await stack.requests()).length).toBeLessThan(25);

    await stack.evict();
    const refusal = await send("POST /mcp", bearer(looping));
    expect(refusal).toMatchObject({ status: 429, text: expect.stringContaining("20 GitHub requests an hour") });
    expect(await other.call("pr_status", pull.ref)).toMatchObject({ headSha: pull.headSha });

    await stack.advance(Number(refusal.headers.get("retry-after")) * 1000);
    expect(await looping.call("pr_status", pull.ref)).toMatchObject({ headSha: pull.headSha });
  });

  test("a loop over repositories that are not ours is stopped", async () => {
    const agent = await stack.agent("alice");

    for (let calls = 0; calls < 30; calls++) await send(`GET /api/dashboard?repo=other/r${calls}`, bearer(agent));
    expect((await stack.requests()).filter(({ path }) => path.includes("/other/")).length).toBeLessThan(25);
  });

  test("calls that cost GitHub nothing meet only the wide limit", async () => {
    const pull = await (await stack.createRepo()).openPull({ files: { "a.txt": "1\n" } });
    const agent = await stack.agent("alice");
    for (let calls = 0; calls < 100; calls++) await agent.call("pr_status", pull.ref);

    const burst = await Promise.all(Array.from({ length: 100 }, () => send("GET /api/me", bearer(agent))));
    expect(burst.find(({ status }) => status === 429).text).toContain("120 calls a minute");
  });
});

describe("counts", () => {
  test.each([
    ["/events", 100],
    ["/api/dashboard/live?owner=acme", 50],
  ])("%s refuses a socket past %i, until one closes", async (path, limit) => {
    const headers = bearer(await stack.agent("mallory"));
    const sockets = await Promise.all(Array.from({ length: limit }, () => openSocket(path, headers)));
    onTestFinished(() => sockets.map((socket) => socket.close()));

    const upgrade = { ...headers, connection: "upgrade", upgrade: "websocket" };
    const [refusal] = await once(request(stack.url + path, { headers: upgrade }).end(), "response");
    expect(refusal).toMatchObject({ statusCode: 429, headers: { "retry-after": expect.stringMatching(/^\d+$/) } });
    expect(String(await refusal.toArray())).toContain(` ${limit} `);

    sockets[0].close();
    await once(sockets[0], "close");
    sockets[0] = await openSocket(path, headers);
    expect(sockets[0]).toBeDefined();
  });

  test("a person's 201st agent is refused, and one can still be replaced", async () => {
    const githubToken = stack.sandbox.addUser("frank");
    const add = (name) => stack.worker.addAgent({ githubToken, name: String(name) });
    for (let name = 1; name <= 200; name++) await add(name);

    await expect(add(201)).rejects.toThrow("200 agents, which is the limit");
    expect(await add(200)).toMatchObject({ login: "frank" });
  });
});

describe("other sites", () => {
  test("a page of another site is refused, even with a token", async () => {
    const headers = { ...bearer(await stack.agent("alice")), origin: stack.sandbox.url };

    for (const route of ["POST /mcp", "GET /events", "GET /api/dashboard"])
      expect((await send(route, headers)).status).toBe(403);
  });

  test.each(["/", "/mcp", "/sign-in", "/_local/agents"])(
    "a local server answers %s under no name but its own",
    async (path) => {
      const [response] = await once(
        request(stack.url + path, { headers: { host: "rebound.invalid" } }).end(),
        "response",
      );

      expect(response.resume().statusCode).toBe(403);
    },
  );

  test("a deployment is built without the launcher's routes", async () => {
    const [deployed, local] = [
      await buildWorker("worker/index.ts", tmpdir()),
      await buildWorker("worker/local.ts", tmpdir()),
    ];

    expect(local.script).toContain("LOCAL_SECRET");
    expect(deployed.script).not.toMatch(/LOCAL_SECRET|\/_local/);
  });
});
