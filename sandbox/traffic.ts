import { setTimeout as sleep } from "node:timers/promises";
import type { MiddlewareHandler } from "hono";
import { budgetJson, resourceOf } from "./budget.ts";
import { Refusal } from "./errors.ts";
import type { Env, Request } from "./rest/request.ts";
import { demandOf, type Excess, tooFast } from "./secondary-limits.ts";

/** One of the Worker's requests. Times are milliseconds since the epoch; status 0 is an answer that has not arrived. */
export type Trip = {
  method: string;
  path: string;
  /** The name of a GraphQL query or mutation. */
  operation?: string;
  start: number;
  end: number;
  status: number;
  cost: number;
};

const keptTrips = 200_000;
const faultResetMs = 2000;

export const loggedRequest = ({ method, path, cost }: Trip): object =>
  path === "/graphql" ? { method, path, points: cost } : { method, path };

const preciseNow = (): number => performance.timeOrigin + performance.now();

const isWrite = (c: Request): boolean =>
  c.req.path === "/graphql" ? c.var.isMutation : c.req.method !== "GET" && !c.req.path.endsWith("/access_tokens");

async function mentions(c: Request, texts: string[]): Promise<boolean> {
  if (texts.length === 0) return false;

  const request = `${c.req.path} ${await c.req.text()}`;
  return texts.some((text) => request.includes(text));
}

/** Logs the Worker's requests, and puts the network's faults in their way. */
export const network: MiddlewareHandler<Env> = async (c, next) => {
  const { faults, trips } = c.var.world;
  c.set("isWorker", c.req.header("user-agent")?.startsWith("pullwire/") ?? false);
  if (!c.var.isWorker) return next();

  const trip = { method: c.req.method, path: c.req.path, start: preciseNow(), end: Infinity, status: 0, cost: 0 };
  if (trips.push(trip) > keptTrips) trips.splice(0, keptTrips / 2);
  c.set("trip", trip);

  // Half of the latency is on the way back, so that an answer can be out of date when it arrives.
  const oneWay = faults.active.latencyMs / 2;
  if (oneWay > 0) await sleep(oneWay);
  if (faults.strikes("failRequests"))
    c.res = c.json({ message: "No server is currently available to service your request." }, 503);
  else if (await mentions(c, faults.active.failMatching)) c.res = c.json({ message: "Server Error" }, 502);
  else await next();
  if (oneWay > 0) await sleep(oneWay);

  const isLost = isWrite(c) && c.res.ok && faults.strikes("loseResponses");
  if (isLost) c.env.incoming.socket.destroy();
  Object.assign(trip, { end: preciseNow(), status: isLost ? 0 : c.res.status, cost: c.var.cost ?? 0 });
};

async function secondaryExcess(c: Request): Promise<Excess | undefined> {
  const { world, caller, trip } = c.var;
  if (world.faults.active.secondaryRateLimited && c.req.path !== "/rate_limit")
    return { message: tooFast, waitMs: faultResetMs };

  return world.secondaryLimits.admit(caller, trip, await demandOf(c), world.now());
}

/** Only the Worker is limited, so that a script can seed thousands of pull requests. */
export const rateLimits: MiddlewareHandler<Env> = async (c, next) => {
  const { world, caller, isWorker } = c.var;
  const resource = resourceOf(c.req.path);
  const isMetered = isWorker && c.req.path !== "/rate_limit";
  const real = world.budgets.of(caller, resource, world.now());
  const budget =
    isMetered && world.faults.active.rateLimited
      ? { ...real, used: real.limit, resetAt: Date.now() + faultResetMs }
      : real;
  c.set("budget", budget);

  const excess = isWorker && (await secondaryExcess(c));
  if (excess) {
    const retryAfter = String(Math.ceil(excess.waitMs / 1000));
    c.res = c.json(new Refusal(403, excess.message).body, 403, { "retry-after": retryAfter });
  } else if (isMetered && budget.used >= budget.limit) {
    const message = `API rate limit exceeded for ${caller.installation ? `installation ID ${caller.installation.id}` : caller.login}.`;
    c.res =
      resource === "graphql"
        ? c.json({ errors: [{ type: "RATE_LIMITED", message }] })
        : c.json(new Refusal(403, message).body, 403);
    if (budget !== real) c.res.headers.set("retry-after", String(faultResetMs / 1000));
  } else {
    await next();
    if (isMetered) budget.used += c.var.cost ?? 1;
  }

  for (const [name, value] of Object.entries({ ...budgetJson(budget), resource }))
    c.res.headers.set(`x-ratelimit-${name}`, String(value));
};
