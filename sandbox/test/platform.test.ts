import { createHmac } from "node:crypto";
import { appendFile, cp } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { startSandbox } from "../index.ts";
import { Scene } from "./scene.ts";
import {
  appJwt,
  asWorker,
  call,
  graphql,
  installationToken,
  ok,
  receiverUrl,
  sandbox,
  setFaults,
  stateDir,
  statusOf,
  webhooks,
  webhookTitles,
} from "./stage.ts";

const hour = 3_600_000;
const widgets = (fields) => `{ repository(owner: "acme", name: "widgets") { ${fields} } }`;
const postForm = (path, fields) =>
  fetch(sandbox.url + path, {
    method: "POST",
    body: new URLSearchParams(fields),
    headers: { accept: "application/json" },
    redirect: "manual",
  });
const returned = (response, name) => new URL(response.headers.get("location")).searchParams.get(name);

describe("access", () => {
  test.each([
    ["2022-11-28", 200],
    ["2026-03-10", 501],
    ["2022-11-29", 400],
  ])("API version %s is answered with %i", async (version, status) => {
    const headers = { authorization: `Bearer ${sandbox.users.alice.github}`, "x-github-api-version": version };

    expect((await fetch(`${sandbox.url}/user`, { headers })).status).toBe(status);
  });

  test("what one may not see does not exist", async () => {
    expect((await call("mallory", "GET /repos/acme/widgets")).body).toEqual(
      (await call("mallory", "GET /repos/acme/nothing")).body,
    );
    expect((await graphql("mallory", widgets("id"))).errors).toMatchObject([{ type: "NOT_FOUND" }]);
    expect(await ok("mallory", "GET /user/repos")).toMatchObject([{ name: "gadgets" }]);
    expect((await ok("bob", "GET /repos/acme/widgets")).permissions).toMatchObject({ push: true, admin: false });
    expect(await ok("bob", "GET /user")).toMatchObject({ login: "bob" });
    expect(await ok("bob", "GET /repos/acme/widgets/collaborators/mallory/permission")).toMatchObject({
      permission: "none",
    });
  });

  test("an App's JWT must be its own, and short-lived", async () => {
    const jwt = await appJwt();
    expect(await ok(jwt, "GET /app")).toMatchObject({ id: sandbox.app.id });
    expect(await ok(jwt, "GET /repos/acme/widgets/installation")).toMatchObject({ id: sandbox.app.installationId });
    expect(await statusOf(`${jwt.slice(0, -8)}AAAAAAAA`, "GET /app")).toBe(401);
    expect(await statusOf(await appJwt(sandbox.app, 2 * 24 * 60), "GET /app")).toBe(401);
    expect(await statusOf(jwt, "GET /repos/acme/widgets")).toBe(404);
  });

  test("an installation token has only its permissions and repositories, for an hour", async () => {
    const token = await installationToken({
      repositories: ["widgets"],
      permissions: { metadata: "read", contents: "read" },
    });
    expect((await ok(token, "GET /installation/repositories")).repositories).toMatchObject([{ name: "widgets" }]);
    expect(await statusOf(token, "GET /repos/acme/gadgets")).toBe(404);
    expect(await statusOf(token, "POST /repos/acme/widgets/labels", { name: "x" })).toBe(403);
    expect((await graphql(token, widgets("pullRequests { totalCount }"))).errors).toMatchObject([
      { type: "FORBIDDEN" },
    ]);

    sandbox.advance(hour);
    expect(await statusOf(token, "GET /repos/acme/widgets")).toBe(401);
  });

  test("a renamed repository redirects, and keeps its id", async () => {
    const scene = await Scene.create();
    const { id } = await ok("alice", `PATCH ${scene.api}`, { name: "renamed" });

    expect(await webhookTitles()).toEqual(["repository.renamed"]);
    const { status, headers } = await call("bob", `GET ${scene.api}/labels`);
    expect([status, headers.get("location")]).toEqual([301, `${sandbox.url}/api/v3/repositories/${id}/labels`]);
    expect(
      (await fetch(headers.get("location"), { headers: { authorization: `token ${sandbox.users.bob.github}` } }))
        .status,
    ).toBe(200);
  });

  test("the App hears of a repository that leaves, and the free plan has no branch rules", async () => {
    const scene = await Scene.create();
    sandbox.addOrg("thrifty", "alice");
    sandbox.setFreePlan("thrifty", true);
    await ok("alice", `POST ${scene.api}/transfer`, { new_owner: "thrifty" });

    expect(await webhookTitles()).toEqual(["installation_repositories.removed"]);
    for (const path of ["rules/branches/main", "branches/main/protection"]) {
      expect((await call("alice", `GET /repos/thrifty/${scene.name}/${path}`)).body).toMatchObject({
        status: "403",
        message: expect.stringContaining("Upgrade"),
      });
    }
  });
});

describe("GraphQL", () => {
  test.for([
    ["an unknown field", "colour", "Field 'colour' doesn't exist"],
    ["a list without a bound", "labels { nodes { id } }", "must provide a `first` or `last`"],
    ["a page over 100", "labels(first: 101) { totalCount }", "exceeds the limit of 100"],
    [
      "too many nodes",
      "pullRequests(first: 100) { nodes { reviews(first: 100) { nodes { comments(first: 100) { totalCount } } } } }",
      "500,000",
    ],
  ])("%s fails the query", async ([, fields, message]) => {
    expect(await graphql("bob", widgets(fields))).toMatchObject({
      errors: [{ message: expect.stringContaining(message) }],
    });
  });

  test("what the sandbox lacks fails loudly", async () => {
    const log = vi.spyOn(console, "error").mockImplementation(() => {});
    expect(await statusOf("bob", "POST /graphql", { query: widgets("homepageUrl") })).toBe(501);
    expect(await statusOf("bob", "GET /gists")).toBe(501);
    expect(log.mock.calls.join()).toMatch(/Repository\.homepageUrl.*GET \/gists/);
    log.mockRestore();
  });

  test("a node is found by the id that REST gave, by those who may see it", async () => {
    const scene = await Scene.create();
    const sha = await scene.propose();
    const check = await scene.check(sha, "test");
    const comment = await ok("bob", `POST ${scene.api}/pulls/1/comments`, {
      commit_id: sha,
      path: "topic.txt",
      line: 1,
      body: "Why?",
    });
    const commit = await ok("bob", `GET ${scene.api}/commits/${sha}`);
    const query = `{ nodes(ids: ${JSON.stringify([check.check_suite, comment, commit].map((each) => each.node_id))}) { __typename } }`;

    expect((await graphql("bob", query)).data.nodes.map((node) => node.__typename)).toEqual([
      "CheckSuite",
      "PullRequestReviewComment",
      "Commit",
    ]);
    expect((await graphql("mallory", query)).data.nodes).toEqual([null, null, null]);
  });

  test("cursors page in both directions", async () => {
    for (const name of ["a", "b", "c"]) await ok("bob", "POST /repos/acme/widgets/labels", { name });
    const labels = async (paging) =>
      (
        await graphql(
          "bob",
          widgets(`labels(${paging}) { nodes { name } pageInfo { hasNextPage startCursor endCursor } }`),
        )
      ).data.repository.labels;

    const last = await labels(`first: 2, after: "${(await labels("first: 2")).pageInfo.endCursor}"`);
    expect(last).toMatchObject({ nodes: [{ name: "c" }], pageInfo: { hasNextPage: false } });
    expect((await labels(`last: 1, before: "${last.pageInfo.startCursor}"`)).nodes).toEqual([{ name: "b" }]);
  });

  test("a query costs a point for each hundred connections, and may be answered in part", async () => {
    const lists = "labels(first: 5) { totalCount } comments(first: 5) { totalCount } reviews(first: 5) { totalCount }";
    await graphql("bob", widgets(`pullRequests(first: 100) { nodes { ${lists} } }`), asWorker);
    expect(sandbox.traffic().at(-1)).toMatchObject({ path: "/graphql", status: 200, cost: 3 });

    await setFaults({ failFields: ["Repository.defaultBranchRef"] });
    expect(await graphql("bob", widgets("name defaultBranchRef { name }"), asWorker)).toMatchObject({
      data: { repository: { name: "widgets", defaultBranchRef: null } },
      errors: [{ path: ["repository", "defaultBranchRef"] }],
    });
  });
});

describe("faults", () => {
  const addLabel = (name, headers) => call("bob", "POST /repos/acme/gadgets/labels", { name }, headers);

  test("only the Worker's requests are logged and fail", async () => {
    await fetch(`${sandbox.url}/_sandbox/requests`, { method: "DELETE" });
    await setFaults({ failRequests: 1 });

    expect([(await addLabel("once", asWorker)).status, (await addLabel("once")).status]).toEqual([503, 201]);
    expect(await (await fetch(`${sandbox.url}/_sandbox/requests`)).json()).toEqual([
      { method: "POST", path: "/repos/acme/gadgets/labels" },
    ]);
  });

  test("a write happens though its answer is lost", async () => {
    await setFaults({ loseResponses: 1 });
    await expect(addLabel("lost", asWorker)).rejects.toThrow("fetch failed");
    expect(await statusOf("bob", "GET /repos/acme/gadgets/labels/lost", undefined, asWorker)).toBe(200);
  });

  test("an exhausted budget is a 403 in REST and a 200 in GraphQL", async () => {
    await setFaults({ rateLimited: true });
    const { status, headers } = await call("bob", "GET /user", undefined, asWorker);

    expect([status, headers.get("x-ratelimit-remaining"), headers.get("retry-after")]).toEqual([403, "0", "2"]);
    expect(await graphql("bob", widgets("id"), asWorker)).toMatchObject({ errors: [{ type: "RATE_LIMITED" }] });
    expect((await ok("bob", "GET /rate_limit")).rate.limit).toBe(5000);
  });

  test("webhooks are signed, and can be doubled or dropped", async () => {
    await setFaults({ duplicateWebhooks: 1 });
    await addLabel("twice");
    const [first, second] = await webhooks();
    expect(first.headers["x-hub-signature-256"]).toBe(
      `sha256=${createHmac("sha256", sandbox.webhookSecret).update(first.raw).digest("hex")}`,
    );
    expect(second.headers["x-github-delivery"]).toBe(first.headers["x-github-delivery"]);

    await setFaults({ dropWebhooks: 1 });
    await addLabel("never");
    expect(await webhooks()).toEqual([]);
  });
});

describe("setting up", () => {
  const client = { client_id: sandbox.app.clientId, client_secret: sandbox.app.clientSecret };
  const authorize = (login) =>
    postForm("/login/oauth/authorize", { ...client, redirect_uri: receiverUrl, state: "s", login });
  const trade = async (fields) => (await postForm("/login/oauth/access_token", { ...client, ...fields })).json();

  test("a code works once, a refresh kills both old tokens, and a token lasts 8 hours", async () => {
    const code = returned(await authorize("bob"), "code");
    const first = await trade({ code });
    expect(await trade({ code })).toMatchObject({ error: "bad_verification_code" });
    expect((await ok(first.access_token, "GET /user/installations")).total_count).toBe(1);

    const second = await trade({ grant_type: "refresh_token", refresh_token: first.refresh_token });
    expect(await trade({ grant_type: "refresh_token", refresh_token: first.refresh_token })).toMatchObject({
      error: "bad_refresh_token",
    });
    expect([await statusOf(first.access_token, "GET /user"), await statusOf(second.access_token, "GET /user")]).toEqual(
      [401, 200],
    );

    sandbox.advance(8 * hour);
    expect(await statusOf(second.access_token, "GET /user")).toBe(401);
  });

  test("a user token has only what the App also has, until it is revoked", async () => {
    const { accessToken } = sandbox.authorize("alice");
    expect(await statusOf(accessToken, "PATCH /repos/acme/widgets", { description: "x" })).toBe(403);
    expect(await statusOf(sandbox.authorize("mallory").accessToken, "GET /repos/acme/widgets")).toBe(404);

    sandbox.revokeAuthorization("alice");
    expect(await webhookTitles()).toEqual(["github_app_authorization.revoked"]);
    expect(await statusOf(accessToken, "GET /user")).toBe(401);
  });

  test("only a member can authorise the organisation's private App", async () => {
    sandbox.addUser("outsider");
    expect((await authorize("outsider")).status).toBe(404);

    await ok("alice", "PUT /orgs/acme/memberships/outsider");
    expect(returned(await authorize("outsider"), "state")).toBe("s");
    await ok("alice", "DELETE /orgs/acme/members/outsider");
    expect(await webhookTitles()).toEqual(["organization.member_added", "organization.member_removed"]);
  });

  test("a manifest becomes an App, which is installed, suspended and removed", async () => {
    const manifest = {
      name: "My App",
      url: receiverUrl,
      redirect_url: receiverUrl,
      hook_attributes: { url: `${receiverUrl}/broken` },
      default_events: ["push"],
    };
    const create = (more) =>
      postForm("/organizations/acme/settings/apps/new", {
        manifest: JSON.stringify({ ...manifest, ...more }),
        confirm: "yes",
      });
    expect((await create()).status).toBe(422);

    const conversion = `POST /app-manifests/${returned(await create({ default_permissions: { contents: "read" } }), "code")}/conversions`;
    const { id, pem, slug } = await ok("", conversion);
    expect(await statusOf("", conversion)).toBe(404);

    const jwt = await appJwt({ id, privateKey: pem });
    await postForm(`/apps/${slug}/installations/new`, {});
    const [installation] = await ok(jwt, "GET /app/installations");
    await ok(jwt, `PUT /app/installations/${installation.id}/suspended`);
    expect(await statusOf(jwt, `POST /app/installations/${installation.id}/access_tokens`)).toBe(403);
    await ok(jwt, `DELETE /app/installations/${installation.id}`);

    expect(await webhookTitles()).toEqual(["installation.created", "installation.deleted", "installation.suspend"]);
    expect((await ok(jwt, "GET /app/hook/deliveries")).map((delivery) => delivery.status_code)).toEqual([
      500, 500, 500,
    ]);
    expect(await ok(jwt, "GET /app/hook/config")).toMatchObject({ secret: "********" });
  });

  test("a plain hook is form-encoded by default, and names no installation", async () => {
    const scene = await Scene.create();
    await ok("alice", `POST ${scene.api}/hooks`, { config: { url: `${receiverUrl}/plain` } });
    await scene.commit("main", { a: "a" });

    const plain = (await webhooks()).filter(({ path }) => path === "/plain");
    expect(plain.map(({ title, raw, payload }) => [title, raw.slice(0, 8), payload.installation]).sort()).toEqual([
      ["ping", "payload=", undefined],
      ["push", "payload=", undefined],
    ]);
  });
});

test("the files of a sandbox that was killed mid-write start another with the same data and tokens", async () => {
  const scene = await Scene.create();
  const sha = await scene.propose();
  const copy = join(stateDir, "copy");
  for (const name of ["journal.jsonl", "repos"]) await cp(join(stateDir, name), join(copy, name), { recursive: true });
  await appendFile(join(copy, "journal.jsonl"), '["issues",9');

  const again = await startSandbox({ port: 0, stateDir: copy });
  const reply = await fetch(`${again.url}${scene.api}/pulls/1`, {
    headers: { authorization: `token ${sandbox.users.bob.github}` },
  });
  expect(await reply.json()).toMatchObject({ head: { sha }, changed_files: 1 });
  expect([again.users, again.app, again.webhookSecret]).toEqual([sandbox.users, sandbox.app, sandbox.webhookSecret]);
  await again.close();
});
