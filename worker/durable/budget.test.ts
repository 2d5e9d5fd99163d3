import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { seeded } from "../../test/support/random.ts";
import { HOUR, MINUTE, SECOND } from "../core/time.ts";
import { ApiBudget } from "./budget.ts";
import { LeaseCache, pacedClient } from "./leases.ts";

vi.mock("cloudflare:workers", () => ({ RpcTarget: Object }));

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

beforeEach(() => {
  vi.useFakeTimers();
  vi.stubGlobal("scheduler", { wait: sleep });
});
afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

const READ = "GET /user";
const QUERY = "POST https://api.github.com/graphql";
const WRITE = "POST /repos/acme/widgets/merges";
const COMMENT = "POST /repos/acme/widgets/issues/1/comments";

/** One identity's budget, and a GitHub that records what reaches it. */
function identity({ latency = () => 100, status = () => 200 } = {}) {
  const stored = new Map();
  const store = {
    cell: (key, initial) => ({ get: () => stored.get(key) ?? initial, set: (value) => stored.set(key, value) }),
  };
  const self = { budget: new ApiBudget({ store }), sent: [], calls: 0, underWay: 0, mostUnderWay: 0 };

  vi.stubGlobal("fetch", async (url, { method }) => {
    self.sent.push({ at: Date.now(), url, method });
    self.mostUnderWay = Math.max(self.mostUnderWay, ++self.underWay);
    await sleep(latency());
    self.underWay--;
    return new Response(null, { status: status() });
  });

  const counted = (call) => (argument) => ++self.calls && call(argument);
  const ask = counted((request) => self.budget.lease(request, async () => "token"));
  const report = counted((news) => self.budget.report(news));

  return Object.assign(self, {
    hibernate: () => Object.assign(self, { budget: new ApiBudget({ store }) }),

    /** Gives "sent", or the problem. Each `cache` stands for one object. */
    send(route, priority, cache = new LeaseCache()) {
      const source = {
        lease: (request) => cache.take({ id: 1, ownerId: 1 }, request, ask),
        report,
        rejected: async () => {},
      };
      return pacedClient({}, source, priority)
        .request(route)
        .then(
          () => "sent",
          (problem) => problem,
        );
    },
  });
}

async function finished(work) {
  await vi.runAllTimersAsync();
  return work;
}

const many = (count, send) => Promise.all(Array.from({ length: count }, send));

function busiest(sent, period, pointsOf) {
  const within = ({ at }) => sent.filter((other) => other.at <= at && other.at > at - period);
  const ends = sent.filter((_, index) => index % 10 === 0);

  return Math.max(...ends.map((end) => within(end).reduce((sum, request) => sum + pointsOf(request), 0)));
}

test("no mix of requests exceeds a secondary limit, however slow GitHub is", async () => {
  const random = seeded(7);
  let slow = false;
  const github = identity({ latency: () => random.below(slow ? 11 * SECOND : 300) });
  const caches = Array.from({ length: 40 }, () => new LeaseCache());

  for (let second = 0; second < 90; second++) {
    slow = second < 20;
    const routes = second < 45 ? [READ, QUERY, QUERY, WRITE, COMMENT] : [READ, QUERY];
    for (let count = random.below(90); count > 0; count--)
      void github.send(random.pick(routes), random.pick(["urgent", "background", "spare"]), random.pick(caches));
    await vi.advanceTimersByTimeAsync(SECOND);
  }
  await vi.runAllTimersAsync();

  const restPoints = ({ url, method }) => (url.endsWith("/graphql") ? 0 : method === "GET" ? 1 : 5);
  expect(github.mostUnderWay).toBeGreaterThan(70);
  expect(github.mostUnderWay).toBeLessThanOrEqual(100);
  expect(busiest(github.sent, MINUTE, restPoints)).toBeGreaterThan(700);
  expect(busiest(github.sent, MINUTE, restPoints)).toBeLessThanOrEqual(900);
  expect(busiest(github.sent, MINUTE, ({ url }) => Number(url.endsWith("/comments")))).toBeLessThanOrEqual(80);
});

test.for([
  [QUERY, 2000],
  [WRITE, 180],
  [COMMENT, 80],
])("a backlog of %s leaves room for a caller, who does not wait", async ([route, most]) => {
  const github = identity({ latency: () => 1 });
  let last = "sent";
  while (last === "sent") last = await finished(github.send(route, "background"));

  expect(last).toMatchObject({ kind: "rate-limited" });
  expect(github.sent.length).toBeGreaterThan(most / 2);
  expect(github.sent.length).toBeLessThan(most * 0.75);

  const askedAt = Date.now();
  expect(await finished(github.send(route, "urgent"))).toBe("sent");
  expect(github.sent.at(-1).at).toBe(askedAt);

  vi.setSystemTime(last.retryAt + SECOND);
  expect(await finished(github.send(route, "background"))).toBe("sent");
});

test("slow background requests leave slots for a caller, and those refused come back one by one", async () => {
  const github = identity({ latency: () => 10 * SECOND });
  const backlog = many(200, () => github.send(QUERY, "background"));
  await vi.advanceTimersByTimeAsync(5 * SECOND);

  const before = github.underWay;
  void github.send(QUERY, "urgent");
  await vi.advanceTimersByTimeAsync(0);
  expect(github.underWay).toBe(before + 1);

  const retries = (await finished(backlog)).flatMap(({ retryAt }) => retryAt ?? []);
  expect(new Set(retries).size).toBe(200 - before);
});

test("the hour's new content is remembered through hibernation", async () => {
  const github = identity();

  for (let minute = 0; minute < 20; minute++) {
    await finished(many(30, () => github.send(COMMENT, "urgent")));
    vi.advanceTimersByTime(MINUTE);
    github.hibernate();
  }

  expect(github.sent).toHaveLength(450);
});

test.for([
  [2600, ["urgent", "background", "spare"]],
  [2400, ["urgent", "background"]],
  [400, ["urgent"]],
])("with %i of the hour's 5,000 points left, %j go on", async ([remaining, allowed]) => {
  const github = identity();
  const resetAt = Date.now() + HOUR;
  github.budget.report({ resource: "graphql", budget: { limit: 5000, remaining, resetAt } });

  for (const priority of ["urgent", "background", "spare"]) {
    const expected = allowed.includes(priority) ? "sent" : expect.objectContaining({ retryAt: resetAt });
    expect(await finished(github.send(QUERY, priority))).toEqual(expected);
  }
});

test("an object's reads share one call to the budget, until the lease ends or its token is refused", async () => {
  let status = 200;
  const github = identity({ status: () => status });
  const cache = new LeaseCache();
  const read = () => github.send(READ, "urgent", cache);

  await finished(many(3, read));
  await finished(read());
  expect(github.calls).toBe(1);

  vi.advanceTimersByTime(2 * SECOND);
  status = 403;
  await finished(read());
  await finished(read());
  expect(github.calls).toBe(3);
});
