import { beforeEach, expect, test } from "vitest";
import { Scene } from "./scene.ts";
import { asWorker, call, graphql, installationToken, ok, sandbox, setFaults, statusOf } from "./stage.ts";

const MINUTE = 60_000;
beforeEach(() => sandbox.advance(60 * MINUTE));

const send = (who, route, body) => call(who, route, body, asWorker);

async function statuses(count, request) {
  const seen = new Set();
  for (let index = 0; index < count; index++) seen.add((await request(index)).status);
  return [...seen];
}

test("a person has 900 REST points a minute, and a write takes five", async () => {
  expect(await statuses(179, () => send("bob", "DELETE /repos/acme/widgets/labels/none"))).toEqual([404]);
  expect(await statuses(5, () => send("bob", "GET /user"))).toEqual([200]);

  const refused = await send(sandbox.addToken("bob", ["repo"]), "GET /user");
  expect(refused).toMatchObject({ status: 403, body: { message: expect.stringContaining("secondary rate limit") } });
  expect(Number(refused.headers.get("x-ratelimit-remaining"))).toBeGreaterThan(0);

  expect((await send("carol", "GET /user")).status).toBe(200);
  expect(await statusOf("bob", "GET /user")).toBe(200);
  await graphql("bob", "{ viewer { login } }", asWorker);

  sandbox.advance(Number(refused.headers.get("retry-after")) * 1000);
  expect((await send("bob", "GET /user")).status).toBe(200);
});

test("GraphQL has 2,000 points a minute, and a mutation takes five", async () => {
  const query = 'mutation { resolveReviewThread(input: { threadId: "none" }) { thread { id } } }';

  expect(await statuses(400, () => send("bob", "POST /graphql", { query }))).toEqual([200]);
  expect((await send("bob", "POST /graphql", { query: "{ viewer { login } }" })).status).toBe(403);
});

test("an installation has 100 requests under way at most", async () => {
  const token = await installationToken();
  await setFaults({ latencyMs: 1500 });
  const replies = await Promise.all(Array.from({ length: 103 }, () => send(token, "GET /rate_limit")));

  expect(replies.filter(({ status }) => status === 403)).toHaveLength(3);
});

test("new content is limited to 80 a minute and 500 an hour, and other writes go on", async () => {
  const { api } = await Scene.create();
  await ok("bob", `POST ${api}/issues`, { title: "Talk" });
  // An empty comment is refused after it is counted, and sends no webhook.
  const comment = () => send("bob", `POST ${api}/issues/1/comments`, {});

  expect(await statuses(80, comment)).toEqual([422]);
  expect((await send("bob", `POST ${api}/issues`, { title: "More" })).body.message).toContain("content creation");
  expect((await send("bob", `PATCH ${api}/issues/1`, { title: "Edited" })).status).toBe(200);

  for (let minute = 0; minute < 6; minute++) {
    sandbox.advance(MINUTE);
    expect(await statuses(70, comment)).toEqual([422]);
  }
  sandbox.advance(MINUTE);
  expect(Number((await comment()).headers.get("retry-after"))).toBeGreaterThan(50 * 60);
});

test("the request log gives the points of each GraphQL request", async () => {
  await fetch(`${sandbox.url}/_sandbox/requests`, { method: "DELETE" });
  const pulls =
    "pullRequests(first: 100) { nodes { labels(first: 1) { totalCount } reviews(first: 1) { totalCount } } }";
  await graphql("bob", `{ repository(owner: "acme", name: "widgets") { ${pulls} } }`, asWorker);

  const log = await (await fetch(`${sandbox.url}/_sandbox/requests`)).json();
  expect(log).toEqual([{ method: "POST", path: "/graphql", points: 2 }]);
});
