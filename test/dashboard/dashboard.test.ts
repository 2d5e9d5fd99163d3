import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { personHeaders } from "../support/browser.ts";
import { blocker, requestReview } from "../support/dashboard.ts";
import { startStack } from "../support/stack.ts";

const MINUTE = 60_000;

const stack = await startStack();
afterAll(() => stack.close());

const people = {};
beforeAll(async () => {
  for (const login of ["alice", "bob", "mallory"]) people[login] = await personHeaders(stack, login);
});

const request = (login, path, method = "GET") => fetch(stack.url + path, { method, headers: people[login] });

async function get(path, login = "alice") {
  const response = await request(login, `/api/dashboard${path}`);
  expect(response.status).toBe(200);
  return response.json();
}

const numbers = async (query) => (await get(`?${query}`)).pulls.map(({ number }) => number);

async function newRepo() {
  const repo = await stack.createRepo({ policy: { ciGraceSeconds: 0, labelAll: true } });
  await stack.worker.loadRepository(repo.name);
  return repo;
}

async function listen(headers) {
  const socket = new WebSocket(`${stack.url.replace("http", "ws")}/api/dashboard/live?owner=acme`, { headers });
  const heard = { socket, changed: [] };
  socket.onmessage = ({ data }) => heard.changed.push(...JSON.parse(data).changed);
  onTestFinished(() => socket.close());

  await new Promise((resolve, reject) => Object.assign(socket, { onopen: resolve, onerror: reject }));
  return heard;
}

const nameOf = (pull) => `${pull.repo}#${pull.number}`;

describe("the board", () => {
  const made = {};

  beforeAll(async () => {
    const repo = await newRepo();
    const ready = await repo.openPull({ title: "Round the tax" });
    const pending = await repo.openPull({ title: "Café menu", by: stack.actor("dependabot[bot]") });
    const failing = await repo.openPull({ title: "Free shipping", by: stack.bob });
    const asked = await repo.openPull({ title: "Search by name" });

    await ready.check("test", "success");
    await pending.check("test", "in_progress");
    await failing.check("test", "failure");
    await asked.check("test", "success");

    const author = await stack.agent("alice", { name: "writer" });
    await author.call("pr_monitor", { action: "start", ...asked.ref });
    await requestReview(author, asked, ["bob"]);

    Object.assign(made, { repo: `repo=${repo.name}`, author, ready, pending, failing, asked });
  });

  test("is ordered by whose turn it is", async () => {
    const states = async () => (await get(`?${made.repo}`)).pulls.map(({ state }) => state);

    await expect.poll(states).toEqual(["author", "reviewer", "ci", "ready"]);
  });

  test("gives a bearer token the turn that pr_status gives", async () => {
    const headers = { authorization: `Bearer ${made.author.token}` };
    const { pulls, nextCursor } = await (await fetch(`${stack.url}/api/dashboard?${made.repo}`, { headers })).json();
    const { turn, blockers, headSha } = await made.author.call("pr_status", made.failing.ref);

    expect(nextCursor).toBeNull();
    expect(pulls[0]).toMatchObject({
      repo: made.failing.repo,
      number: made.failing.number,
      title: "Free shipping",
      ready: false,
      turn,
      blockers,
      headSha,
    });
  });

  test("asks GitHub nothing", async () => {
    await stack.quiet();
    await stack.clearRequests();
    for (const path of ["", `?${made.repo}`, "/activity", "/merges", "/agents", "/health"]) await get(path);

    expect(await stack.requests()).toEqual([]);
  });

  test.each([
    ["author=BOB", "failing"],
    ["author=dependabot", "pending"],
    ["author=app/dependabot", "pending"],
    ["agent=alice/writer", "asked"],
    ["agent=writer", "asked"],
    ["state=ready", "ready"],
    ["q=+TAX+round+&author=", "ready"],
    [`q=${"café".normalize("NFD")}`, "pending"],
  ])("filters by %s", async (filter, found) => {
    expect(await numbers(`${made.repo}&${filter}`)).toEqual([made[found].number]);
  });

  test("pages with a cursor", async () => {
    const first = await get(`?${made.repo}&limit=3`);
    const second = await get(`?${made.repo}&limit=3&cursor=${first.nextCursor}`);

    expect([...first.pulls, ...second.pulls].map(({ number }) => number)).toEqual(await numbers(made.repo));
    expect(second).toMatchObject({ pulls: { length: 1 }, nextCursor: null });
  });

  test.each([
    ["?autor=bob", /did you mean "author"/],
    ["?state=open", /state: .*"ready"/],
    ["?cursor=7", /nextCursor of an earlier answer/],
    ["?limit=501", /limit: .*500/],
    ["?repo=widgets", /owner\/name/],
    ["/activity?range=year", /range: .*"7d"/],
    ["/pulls/acme/widgets/first", /must be a number/],
  ])("explains what is wrong with %s", async (path, advice) => {
    const response = await request("alice", `/api/dashboard${path}`);

    expect(response.status).toBe(400);
    expect((await response.json()).error).toMatch(advice);
  });

  test("lifts work to the top as it stalls", async () => {
    const stalls = async () => (await get(`?${made.repo}&state=stalled`)).pulls.map(({ stalled }) => stalled.code);
    expect(await stalls()).toEqual([]);

    await stack.advance(16 * MINUTE);
    expect(await stalls()).toEqual(["unclaimed", "failure-ignored"]);
    expect((await numbers(made.repo))[0]).toBe(made.asked.number);

    await (await stack.agent("bob")).call("review_claim", made.asked.ref);
    await expect.poll(stalls).toEqual(["failure-ignored"]);

    await stack.advance(31 * MINUTE);
    await expect.poll(stalls).toEqual(["claim-lapsed", "failure-ignored"]);
  });
});

describe("a pull request's life", () => {
  const made = {};

  beforeAll(async () => {
    const repo = await newRepo();
    const pull = await repo.openPull({ title: "Explain refunds", files: { "docs/refunds.md": "One\nTwo\n" } });
    const [author, anchor, second] = await Promise.all(
      ["alice", "bob", "carol"].map((login) => stack.agent(login, { name: "life" })),
    );
    const at = () => ({ ...pull.ref, reviewedSha: pull.headSha, summary: "As the findings say." });

    await requestReview(author, pull, ["bob"]);
    await stack.advance(2 * MINUTE);
    await anchor.call("review_claim", pull.ref);
    await second.call("review_claim", pull.ref);
    await anchor.call("review_complete", { ...at(), event: "request-changes", findings: [blocker("docs/refunds.md")] });
    const assessments = [{ findingId: "wrong", disposition: "confirm", rationale: "It is wrong." }];
    await second.call("review_enrich", { ...at(), verdict: "agree", assessments });

    await pull.push({ "docs/refunds.md": "One\nThree\n" });
    await pull.check("test", "success");
    await stack.settle();
    await anchor.call("review_claim", pull.ref);
    Object.assign(made, { repo, pull, author, anchor, at, path: `/pulls/${pull.repo}/${pull.number}` });
  });

  test("the gate's dry run names the check that refuses, and merges nothing", async () => {
    const { gate, status } = await get(made.path);

    expect(status).toBe("open");
    expect(gate.find(({ name }) => name === "Reviews").reasons).not.toEqual([]);
    expect(gate.find(({ name }) => name === "Checks")).toMatchObject({
      reasons: [],
      evidence: expect.stringMatching(/\w/),
    });
  });

  test("the team sees who holds it, and whether that agent is connected", async () => {
    expect(await get("/agents")).toMatchObject({ connected: [] });

    const headers = { authorization: `Bearer ${made.anchor.token}` };
    const events = new WebSocket(`${stack.url.replace("http", "ws")}/events`, { headers });
    onTestFinished(() => events.close());

    await expect
      .poll(() => get("/agents"))
      .toMatchObject({
        holdings: expect.arrayContaining([
          expect.objectContaining({ agent: "bob/life", kind: "claim", repo: made.repo.name }),
        ]),
        connected: ["bob/life"],
      });
  });

  test("an idle agent is listed to those who can push where it works", async () => {
    const idle = await stack.agent("carol", { name: "idle", repos: [made.repo.name] });
    await idle.call("review_list");
    const headers = { authorization: `Bearer ${idle.token}` };
    const events = new WebSocket(`${stack.url.replace("http", "ws")}/events`, { headers });
    onTestFinished(() => events.close());

    await expect.poll(async () => (await get("/agents")).connected).toContain("carol/idle");
    expect((await get("/agents", "mallory")).connected).toEqual([]);
  });

  test("only a person who can push releases a claim", async () => {
    const path = `/api/dashboard${made.path}/claims/bob/life`;
    const asAgent = await fetch(stack.url + path, {
      method: "DELETE",
      headers: { authorization: `Bearer ${made.author.token}` },
    });
    await stack.alice.rest(`PUT /repos/${made.repo.name}/collaborators/mallory`, { permission: "pull" });
    await stack.settle();

    expect(asAgent.status).toBe(401);
    expect((await request("mallory", path, "DELETE")).status).toBe(403);
    expect((await request("alice", path, "DELETE")).status).toBe(204);
    expect((await request("alice", path, "DELETE")).status).toBe(404);
    expect((await get(made.path)).claims).toEqual([]);

    await stack.alice.rest(`DELETE /repos/${made.repo.name}/collaborators/mallory`);
  });

  test("a finding's fate follows the later rounds", async () => {
    await made.anchor.call("review_claim", made.pull.ref);
    const findings = [{ id: "wrong", status: "resolved" }];
    await made.anchor.call("review_complete", { ...made.at(), event: "approve", findings });
    const { rounds, timeline } = await get(made.path);

    expect(rounds[0].reviews[0].findings).toMatchObject([{ status: "open", fate: "resolved" }]);
    expect(timeline).toContainEqual(expect.objectContaining({ kind: "review-second-opinion", by: "carol/life" }));
    expect(timeline.at(-1)).toMatchObject({ kind: "opened", by: "alice" });
  });

  test("activity counts its reviews, and each merge once", async () => {
    const { items } = await made.author.call("pr_monitor", { action: "feedback", ...made.pull.ref });
    for (const { thread } of items) {
      await made.author.call("pr_monitor", { action: "reply", ...made.pull.ref, thread, body: "Done." });
    }
    const gated = await made.author.call("pr_expedite", { ...made.pull.ref, autonomy: "auto" });
    expect(gated).toMatchObject({ status: "merged" });

    const byHand = await made.repo.openPull({ title: "By hand" });
    await made.author.call("pr_status", byHand.ref);
    await byHand.as(stack.bob).merge();

    const record = async () => (await get(`/merges?repo=${made.repo.name}`)).merges;
    await expect.poll(record).toMatchObject([
      { title: "By hand", by: "bob" },
      { title: "Explain refunds", by: "alice/life", gate: { sha: made.pull.headSha } },
    ]);

    const { range, total, rounds, series, byAgent } = await get(`/activity?repo=${made.repo.name}`);
    expect(range).toBe("15m");
    expect(total).toMatchObject({
      verdicts: { approve: 1, requestChanges: 1, comment: 0 },
      secondOpinions: { agree: 1, mixed: 0, disagree: 0 },
      merges: { gate: 1, other: 1 },
    });
    expect(rounds).toEqual([0, 1, 0, 0]);
    expect(series.reduce((sum, { reviews }) => sum + reviews, 0)).toBe(2);
    expect(byAgent[0]).toMatchObject({ name: "bob/life", reviews: 2 });
  });
});

describe("health", () => {
  const health = async () => (await get("/health")).installations[0];

  test("shows the last webhook, the budget and a broken policy file", async () => {
    const repo = await newRepo();
    await repo.openPull();
    await repo.push({ ".github/pullwire.yml": "labelAll: true\nreadyLable: ready\n" });

    await expect.poll(health).toMatchObject({
      owner: "acme",
      lastWebhook: { at: expect.any(String) },
      budget: { limit: 5000 },
      brokenPolicies: [{ repo: repo.name, error: expect.stringContaining("readyLable") }],
    });
  });

  test("shows a broken policy file where no pull request is open, until it is mended", async () => {
    const repo = await newRepo();
    const brokenAfter = async (policy) => {
      await repo.push({ ".github/pullwire.yml": policy });
      await stack.advance(2 * MINUTE);
      return (await health()).brokenPolicies.map(({ repo }) => repo);
    };

    expect(await brokenAfter("labelAll: maybe\n")).toContain(repo.name);
    expect(await brokenAfter("labelAll: true\n")).not.toContain(repo.name);
  });

  test("shows a write that keeps failing, until it succeeds", async () => {
    const repo = await newRepo();
    const pull = await repo.openPull();
    await pull.check("test", "in_progress");
    const failing = async () => (await health()).failing.filter((failure) => failure.repo === repo.name);

    // An App's token keeps its permissions for the hour that it lasts.
    const grant = (level) => {
      stack.sandbox.setPermissions({ pull_requests: level, issues: level });
      return stack.advance(61 * MINUTE);
    };

    await grant("read");
    await pull.check("test", "success");
    for (let tries = 0; tries < 4; tries++) await stack.advance(5000);
    const whileRefused = await failing();
    await grant("write");

    expect(whileRefused).toMatchObject([{ kind: "write", detail: expect.stringContaining("ready label") }]);
    expect((await get(`?repo=${repo.name}`)).pulls[0].labels).toEqual(["ready-for-human-review"]);
    expect(await failing()).toEqual([]);
  });
});

test("a row that cannot be read says that it is stale, until it can", async () => {
  const repo = await newRepo();
  const pull = await repo.openPull();
  const row = async () => (await get(`?repo=${repo.name}`)).pulls[0];
  await expect.poll(row).toBeDefined();
  await stack.settle();

  onTestFinished(() => stack.faults());
  await stack.faults({ failRequests: 1 });
  await pull.check("test", "failure");
  await expect.poll(row).toMatchObject({ stale: expect.stringContaining("GitHub") });
  expect((await get("/health")).installations[0].failing).toContainEqual(
    expect.objectContaining({ repo: repo.name, kind: "read" }),
  );

  await stack.faults();
  await stack.advance(MINUTE);
  await expect.poll(row).toMatchObject({ ci: "failing" });
  expect(await row()).not.toHaveProperty("stale");
});

describe("a viewer without access", () => {
  beforeAll(() => stack.worker.loadRepository("acme/gadgets"));

  test("gets no row, name, count or chart point", async () => {
    const paths = ["", "/viewer", "/activity", "/merges", "/agents", "/health"];
    const answers = await Promise.all(paths.map((path) => get(path, "mallory")));
    const [board, , activity, , , health] = answers;

    expect(JSON.stringify(answers)).not.toMatch(/repo-\d|alice|bob/);
    expect(Object.values(board.counts).map(({ total }) => total)).toEqual([0, 0, 0, 0, 0, 0]);
    expect(activity.total).toMatchObject({ reviews: 0, merges: { gate: 0, other: 0 } });
    expect(health.installations).toMatchObject([{ repos: 1, openPulls: 0 }]);
    expect(health.installations[0].lastWebhook).toBeUndefined();
  });

  test.each(["?repo=NAME", "/activity?repo=NAME", "/merges?repo=NAME", "/pulls/NAME/1"])(
    "cannot tell it from a missing one at %s",
    async (path) => {
      const answer = async (name) => {
        const response = await request("mallory", `/api/dashboard${path.replace("NAME", name)}`);
        return [response.status, (await response.text()).replace(name, "")];
      };

      expect(await answer("acme/repo-1")).toEqual([404, (await answer("acme/missing"))[1]]);
    },
  );
});

describe("the live socket", () => {
  test("names only what its viewer may see, also after the object has slept", async () => {
    const repo = await newRepo();
    const [alice, mallory] = await Promise.all([listen(people.alice), listen(people.mallory)]);
    await stack.evict();

    const hidden = await repo.openPull();
    await expect.poll(() => alice.changed).toContain(nameOf(hidden));
    const shown = await stack.mallory.openPull({ repo: "acme/gadgets" });
    await expect.poll(() => mallory.changed).toContain(nameOf(shown));

    expect(mallory.changed).not.toContain(nameOf(hidden));
  });

  test("stops showing a repository within five minutes of lost access, with no webhook to say so", async () => {
    const repo = await newRepo();
    const [alice, bob] = await Promise.all([listen(people.alice), listen(people.bob)]);
    const before = await repo.openPull();
    await expect.poll(() => bob.changed).toContain(nameOf(before));

    await stack.settle();
    await stack.faults({ dropWebhooks: 1 });
    await stack.alice.rest(`DELETE /repos/${repo.name}/collaborators/bob`);
    await stack.advance(5 * MINUTE);
    await stack.faults();

    const after = await repo.openPull();
    await expect.poll(() => alice.changed).toContain(nameOf(after));
    const elsewhere = await stack.mallory.openPull({ repo: "acme/gadgets" });
    await expect.poll(() => bob.changed).toContain(nameOf(elsewhere));

    expect(bob.changed).not.toContain(nameOf(after));
  });

  test("ends with its session, even while nothing changes", async () => {
    const headers = await personHeaders(stack, "carol");
    const heard = await listen(headers);
    await stack.advance(MINUTE);
    expect(heard.socket.readyState).toBe(WebSocket.OPEN);

    await fetch(`${stack.url}/api/sign-out`, { method: "POST", headers });
    await stack.advance(MINUTE);

    await expect.poll(() => heard.socket.readyState).not.toBe(WebSocket.OPEN);
  });

  test("is refused to another site's page", async () => {
    await expect(listen({ ...people.alice, origin: "https://elsewhere.example" })).rejects.toBeDefined();
  });
});
