import { type ErrorHandler, Hono } from "hono";
import { PatternRouter } from "hono/router/pattern-router";
import { ZodError, z } from "zod";
import { budgetJson } from "./budget.ts";
import { Refusal, Unimplemented } from "./errors.ts";
import { faultSettings } from "./faults.ts";
import { answerGraphql } from "./graphql/execute.ts";
import { barrierOf, scopesOf } from "./model/access.ts";
import { authenticate } from "./model/tokens.ts";
import { actions } from "./rest/actions.ts";
import { alerts } from "./rest/alerts.ts";
import { apps } from "./rest/apps.ts";
import { checks } from "./rest/checks.ts";
import { commits } from "./rest/commits.ts";
import { contents } from "./rest/contents.ts";
import { gitData } from "./rest/git-data.ts";
import { hooks } from "./rest/hooks.ts";
import { issues } from "./rest/issues.ts";
import { labels } from "./rest/labels.ts";
import { pulls } from "./rest/pulls.ts";
import { reactions } from "./rest/reactions.ts";
import { repos } from "./rest/repos.ts";
import { type Env, input, Moved } from "./rest/request.ts";
import { reviews } from "./rest/reviews.ts";
import { rules } from "./rest/rules.ts";
import { search } from "./rest/search.ts";
import { stacks } from "./rest/stacks.ts";
import { users } from "./rest/users.ts";
import { checkVersion } from "./rest/versions.ts";
import { fullName, type World } from "./state/world.ts";
import { loggedRequest, network, rateLimits } from "./traffic.ts";
import { appPages } from "./web/app-pages.ts";
import { logDownloads } from "./web/logs.ts";
import { oauth } from "./web/oauth.ts";
import { smartHttp } from "./web/smart-http.ts";

const web = [smartHttp, oauth, appPages, logDownloads];
// `commits` is last because a branch or a ref there swallows the rest of the path.
const rest = [
  users,
  apps,
  repos,
  gitData,
  contents,
  pulls,
  stacks,
  reviews,
  issues,
  labels,
  reactions,
  checks,
  rules,
  actions,
  alerts,
  hooks,
  search,
  commits,
];

/** The path without Enterprise Server's prefix, and with a repository's id replaced by its name. */
function routedPath(world: World, url: string): string {
  return new URL(url).pathname
    .replace(/^\/api(\/v3|(?=\/graphql$))/, "")
    .replace(/^\/repositories\/(\d+)/, (_, id: string) => {
      const repo = world.db.repos.get(Number(id));
      return `/repos/${repo ? fullName(repo) : `-/${id}`}`;
    });
}

const answerError: ErrorHandler<Env> = (error, c) => {
  if (error instanceof ZodError)
    return c.json(new Refusal(422, `Invalid request.\n\n${z.prettifyError(error)}`).body, 422);
  if (error instanceof Moved) c.header("location", error.location);
  if (error instanceof Unimplemented) console.error(error.message);
  if (error instanceof Refusal) return c.json(error.body, error.status);

  console.error(`sandbox: ${c.req.method} ${c.req.path}`, error);
  return c.json({ message: `The sandbox failed: ${error.message}` }, 500);
};

export function createApp(world: World): Hono<Env> {
  const app = new Hono<Env>({ router: new PatternRouter(), getPath: (request) => routedPath(world, request.url) });
  app.onError(answerError);
  app.use((c, next) => {
    c.set("world", world);
    return next();
  });

  app.get("/_sandbox/requests", (c) => c.json(world.trips.map(loggedRequest)));
  app.delete("/_sandbox/requests", (c) => {
    world.trips.length = 0;
    return c.body(null, 204);
  });
  app.put("/_sandbox/faults", async (c) => {
    world.faults.active = await input(c, faultSettings);
    return c.json(world.faults.active);
  });

  app.use(network);
  for (const routes of web) app.route("/", routes);

  app.use(async (c, next) => {
    if (c.req.path !== "/graphql") checkVersion(c.req.header("x-github-api-version"));
    const caller = { ...(await authenticate(world, c.req.header("authorization"))), isWorker: c.var.isWorker };
    const barrier = caller.installation && barrierOf(world, caller, caller.installation.account);
    if (barrier) throw barrier;

    c.set("caller", caller);
    await next();

    const scopes = scopesOf(caller);
    if (scopes) c.res.headers.set("x-oauth-scopes", scopes.join(", "));
  });
  app.use(rateLimits);
  app.post("/graphql", answerGraphql);
  app.get("/rate_limit", (c) => {
    const [core, graphql, search] = (["core", "graphql", "search"] as const).map((resource) =>
      budgetJson(world.budgets.of(c.var.caller, resource, world.now())),
    );
    return c.json({ resources: { core, graphql, search }, rate: core });
  });
  for (const routes of rest) app.route("/", routes);

  app.all("*", (c) => {
    throw new Unimplemented(`${c.req.method} ${c.req.path}`);
  });
  return app;
}
