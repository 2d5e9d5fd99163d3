import { afterAll, describe, expect, test, vi } from "vitest";
import { personHeaders } from "../support/browser.ts";
import { startStack } from "../support/stack.ts";
import { inventory } from "./access/inventory.ts";
import { OPEN_ROUTES, type RouteRow, routeRows } from "./access/routes.ts";
import { toolRows } from "./access/tools.ts";

const ABSENT = "acme/never-made";
const SCOPES_BELOW = { read: [], write: ["read"], merge: ["read", "write"] };

const [stack, defined] = await Promise.all([startStack(), inventory()]);
afterAll(() => stack.close());

const bearer = ({ token }) => ({ authorization: `Bearer ${token}` });

async function send(method: string, path: string, headers: Record<string, string>, body?: object) {
  const response = await fetch(stack.url + path, {
    method,
    headers: { accept: "application/json, text/event-stream", "content-type": "application/json", ...headers },
    body: JSON.stringify(body),
    redirect: "manual",
  });

  return { status: response.status, location: response.headers.get("location"), text: await response.text() };
}

// A private repository with one of every kind to hide: a monitor, claim, job, freeze, queue, order, launch and confirmation.
const repo = await stack.createRepo();
const pull = await repo.openPull({ branch: "topic", files: { "a.txt": "1\n" } });
await stack.alice.rest(`PUT /repos/${repo.name}/collaborators/carol`, { permission: "pull" });

const insider = await stack.agent("alice", { name: "insider", toolsets: "all" });
await insider.call("pr_monitor", { action: "start", ...pull.ref });
await insider.call("review_create", { ...pull.ref, reviewers: ["bob"] });
await insider.call("upgrade_order", { action: "start", repo: repo.name });
const reviewer = await stack.agent("bob", { name: "reviewer" });
await reviewer.call("review_claim", pull.ref);
await reviewer.call("review_create", { ...pull.ref, reviewers: ["alice/other"] });
await stack.settle();
await send("POST", "/api/freeze", bearer(insider), { target: repo.name, reason: "release" });
await send("POST", "/api/queues/pause", bearer(insider), { repo: repo.name });

const idOf = ({ url }) => url.split("/").at(-1);
const comment = { ...pull.ref, commitId: pull.headSha, verdict: "comment", body: "Hello" };
const ids = {
  launch: idOf(await insider.call("open_code_diff", pull.ref)),
  confirmation: idOf(await insider.call("submit_pr_review", comment)),
};

const agent = async (login: string, options = {}) => bearer(await stack.agent(login, options));
const as = {
  owner: await personHeaders(stack, "alice"),
  revoked: await agent("alice", { name: "revoked" }),
  signedOut: await personHeaders(stack, "alice"),
  limited: await agent("alice", { repos: ["acme/gadgets"] }),
  stranger: await agent("mallory"),
  strangerInPerson: await personHeaders(stack, "mallory"),
  reader: await agent("carol"),
  below: {
    read: await agent("alice", { scopes: SCOPES_BELOW.read }),
    write: await agent("alice", { scopes: SCOPES_BELOW.write }),
    merge: await agent("alice", { scopes: SCOPES_BELOW.merge }),
  },
};
await send("POST", "/api/channels", as.owner, { repo: repo.name, kind: "slack", url: `${stack.url}/nowhere` });
await send("DELETE", "/api/tokens/revoked", as.owner);
await send("POST", "/api/sign-out", as.signedOut);
await vi.waitUntil(async () => (await stack.requests()).some(({ path }) => path.endsWith("/reactions")), 15_000);
await stack.quiet();
await stack.clearRequests();

const tools = { real: toolRows(repo.name), absent: toolRows(ABSENT) };
const routes = { real: routeRows(repo.name, ids), absent: routeRows(ABSENT, { launch: "none", confirmation: "none" }) };
const subjects = (rows: object) => [...new Set(Object.keys(rows).map((key) => key.split(",")[0]))];

test("the table has a row for every tool, action and route, and for nothing else", () => {
  expect(subjects(tools.real).sort()).toEqual(defined.tools.sort());
  expect([...subjects(routes.real), ...OPEN_ROUTES].sort()).toEqual(defined.routes.sort());
});

describe("tools", () => {
  test.each(Object.keys(tools.real))("%s", async (key) => {
    const [name, action] = key.split(",")[0].split(" ");
    const [scope, input, lists] = tools.real[key];
    const call = (headers, given = input) => {
      const params = { name, arguments: { action, ...given } };
      return send("POST", "/mcp?toolsets=all", headers, { jsonrpc: "2.0", id: 1, method: "tools/call", params });
    };

    for (const headers of [{}, as.revoked, as.owner]) expect((await call(headers)).status).toBe(401);
    expect((await call(as.below[scope])).text).toContain(`lacks the \\"${scope}\\" scope`);

    for (const outsider of [as.limited, as.stranger]) {
      const { text } = await call(outsider);

      if (lists) {
        expect(text).not.toMatch(new RegExp(`${repo.name}|isError`));
      } else {
        expect(text).toContain(`Repository ${repo.name} was not found`);
        expect(text.replaceAll(repo.name, ABSENT)).toBe((await call(outsider, tools.absent[key][1])).text);
      }
    }

    if (scope !== "read" && !lists) expect((await call(as.reader)).text).toContain("needs push permission");
  });
});

describe("routes", () => {
  test.each(Object.keys(routes.real))("%s", async (key) => {
    const [method, definedPath] = key.split(",")[0].replace("ALL", "POST").split(" ");
    const row = routes.real[key];
    const ask = (headers, { path, body }: RouteRow = row) => send(method, path ?? definedPath, headers, body);
    const takesPerson = row.for === "person" || row.for === "page";

    // Where no agent may go, the strongest token stands for those with less scope or fewer repositories.
    const unwelcome = [
      {},
      as.revoked,
      as.signedOut,
      ...(takesPerson ? [bearer(insider)] : []),
      ...(row.for === "agent" ? [as.owner] : []),
    ];
    const refusal =
      row.for === "page" ? { status: 303, location: expect.stringMatching(/^\/sign-in\?/) } : { status: 401 };
    for (const headers of unwelcome) expect(await ask(headers)).toMatchObject(refusal);

    if (row.scope) expect((await ask(as.below[row.scope])).status).toBe(403);
    if (method !== "GET" && row.for !== "agent") expect((await ask({ cookie: as.owner.cookie })).status).toBe(403);
    if (!row.hides) return;

    const outsiders = [
      ...(takesPerson ? [] : [as.limited, as.stranger]),
      ...(row.for === "agent" ? [] : [as.strangerInPerson]),
    ];
    for (const outsider of outsiders) {
      const { status, text } = await ask(outsider);

      if (row.hides === "omits") expect([status, text.includes(repo.name)]).toEqual([200, false]);
      else
        expect([status, text.replaceAll(repo.name, ABSENT)]).toEqual([
          404,
          (await ask(outsider, routes.absent[key])).text,
        ]);
    }

    if (method !== "GET") return;
    const rightful = await ask(row.for === "agent" ? bearer(insider) : as.owner);
    expect(rightful.status).toBe(200);
    if (row.hides === "omits") expect(rightful.text).toContain(repo.name);
  });
});

test("none of these refusals wrote to GitHub", async () => {
  const writes = (await stack.requests()).filter(({ method, path }) => method !== "GET" && !path.endsWith("/graphql"));

  expect(writes).toEqual([]);
});
