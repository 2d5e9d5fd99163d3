export interface RouteRow {
  /** A `page` is for a person too, but sends a stranger to sign in. */
  for: "agent" | "viewer" | "person" | "page";
  /** For a route that an agent may use, the scope that it takes. */
  scope?: "read" | "write" | "merge";
  /** What an outsider gets: a 404, or an answer that leaves the repository out. Absent where none is involved. */
  hides?: "404" | "omits";
  /** Where it differs from the route's own. */
  path?: string;
  body?: object;
}

/** These take no sign-in, and hold no data. Those that do something take another proof: a signature, a code or PKCE. */
export const OPEN_ROUTES = [
  "GET /health",
  "GET /inbox",
  "GET /notifications",
  "POST /webhook",
  "GET /api/client",
  "GET /claude/marketplace.json",
  "GET /api/sign-in",
  "GET /sign-in",
  "GET /sign-in/callback",
  "GET /sign-in/link",
  "GET /authorize/cli/done",
  "POST /api/tokens/collect",
  ...["/oauth/register", "/oauth/token"].flatMap((path) => [`POST ${path}`, `OPTIONS ${path}`]),
  ...["oauth-protected-resource", "oauth-protected-resource/mcp", "oauth-authorization-server"].flatMap((name) => [
    `GET /.well-known/${name}`,
    `OPTIONS /.well-known/${name}`,
  ]),
  ...[
    "/queue",
    "/jobs",
    "/upgrades",
    "/activity",
    "/agents",
    "/status",
    "/pull/:owner/:name/:number",
    "/review/:id",
    "/confirm/:id",
  ].map((path) => `GET ${path}`),
];

/** By the route as it is defined. What follows a comma tells apart further rows for the same one. */
export function routeRows(repo: string, ids: { launch: string; confirmation: string }): Record<string, RouteRow> {
  const reads = (path: string): RouteRow => ({ for: "viewer", scope: "read", hides: "404", path });
  const lists: RouteRow = { for: "viewer", scope: "read", hides: "omits" };
  const acts = (path: string, body?: object): RouteRow => ({ for: "person", hides: "404", path, body });
  const manages = (path: string): RouteRow => ({ ...reads(path), scope: "write" });
  const decides = (action: string, body?: object) => acts(`/api/decisions/${action}`, { repo, pr: 1, ...body });

  const pull = `/api/dashboard/pulls/${repo}/1`;
  const job = { repo, pr: 1, id: "1-1-1" };
  const lease = { repo, pr: 1, lease: "x" };
  const launch = `/api/launches/${ids.launch}`;
  const confirmation = `/api/confirmations/${ids.confirmation}`;

  return {
    "ALL /mcp": { for: "agent" },
    "GET /events": { for: "agent", scope: "read" },
    "GET /api/doctor": { for: "viewer", scope: "read" },
    "GET /api/doctor/repository": reads(`/api/doctor/repository?repo=${repo}`),

    "GET /api/me": { for: "viewer" },
    "GET /api/tokens": lists,
    "POST /api/tokens": acts("/api/tokens", { name: "child", repos: [repo] }),
    "PATCH /api/tokens/:name": acts("/api/tokens/insider", { repos: [repo] }),
    "DELETE /api/tokens/:name": { for: "viewer", scope: "write", path: "/api/tokens/insider" },
    "POST /api/sign-in-links": { for: "person", body: {} },
    "POST /api/sign-out": { for: "person" },
    "GET /authorize": { for: "page" },
    "POST /authorize": { for: "page" },
    "GET /authorize/cli": {
      for: "page",
      hides: "omits",
      path: `/authorize/cli?port=4000&name=cli&challenge=${"c".repeat(43)}`,
    },
    "POST /authorize/cli": { for: "page" },

    "GET /api/freezes": lists,
    "GET /api/freezes/targets": { for: "person", hides: "omits" },
    "POST /api/freeze": { for: "viewer", scope: "write", hides: "404", body: { target: repo, reason: "x" } },
    "POST /api/unfreeze": acts("/api/unfreeze", { target: repo }),
    "GET /unfreeze": { ...acts(`/unfreeze?target=${repo}`), for: "page" },
    "POST /unfreeze": { ...acts(`/unfreeze?target=${repo}`), for: "page" },

    "GET /api/queues": lists,
    "GET /api/queues, of one": reads(`/api/queues?repo=${repo}`),
    "POST /api/queues/pause": { for: "viewer", scope: "write", hides: "404", body: { repo } },
    "POST /api/queues/resume": acts("/api/queues/resume", { repo }),
    "POST /api/queues/first": { for: "viewer", scope: "merge", hides: "404", body: { repo, pr: 1 } },
    "POST /api/queues/remove": { for: "viewer", scope: "write", hides: "404", body: { repo, pr: 1 } },

    "GET /api/upgrades": lists,
    "GET /api/upgrades, of one": reads(`/api/upgrades?repo=${repo}`),
    "POST /api/upgrades/stop": { for: "viewer", scope: "write", hides: "404", body: { repo } },

    "GET /api/jobs": lists,
    "GET /api/jobs, of one": reads(`/api/jobs?repo=${repo}`),
    "POST /api/jobs/take": { for: "agent", scope: "write", hides: "404", body: { repo } },
    "POST /api/jobs/heartbeat": { for: "agent", scope: "write", hides: "404", body: lease },
    "POST /api/jobs/finish": { for: "agent", scope: "write", hides: "404", body: { ...lease, end: "finished" } },
    "POST /api/jobs/cancel": { for: "viewer", scope: "write", hides: "404", body: job },
    "POST /api/jobs/retry": acts("/api/jobs/retry", job),

    "GET /api/dashboard": lists,
    "GET /api/dashboard, of one": reads(`/api/dashboard?repo=${repo}`),
    "GET /api/dashboard/live": { for: "viewer", scope: "read", path: "/api/dashboard/live?owner=acme" },
    "GET /api/dashboard/viewer": lists,
    "GET /api/dashboard/agents": lists,
    "GET /api/dashboard/health": lists,
    "GET /api/dashboard/activity": reads(`/api/dashboard/activity?repo=${repo}`),
    "GET /api/dashboard/flakes": reads(`/api/dashboard/flakes?repo=${repo}`),
    "GET /api/dashboard/merges": reads(`/api/dashboard/merges?repo=${repo}`),
    "GET /api/dashboard/pulls/:owner/:name/:number": reads(pull),
    "DELETE /api/dashboard/pulls/:owner/:name/:number/claims/:login/:agent": acts(`${pull}/claims/bob/reviewer`),

    "GET /api/inbox": lists,
    "GET /api/inbox/live": { for: "person" },
    "POST /api/decisions/finding": decides("finding", { findingId: "a", outcome: "overruled", reason: "x" }),
    "POST /api/decisions/another-round": decides("another-round"),
    "POST /api/decisions/ask-again": decides("ask-again"),
    "POST /api/decisions/hand-over": decides("hand-over", { work: "review", to: "bob" }),

    "GET /api/channels": lists,
    "POST /api/channels": acts("/api/channels", { repo, kind: "slack", url: "never read" }),
    "PATCH /api/channels/:name": acts(`/api/channels/slack?repo=${repo}`, {}),
    "POST /api/channels/:name/test": manages(`/api/channels/slack/test?repo=${repo}`),
    "DELETE /api/channels/:name": acts(`/api/channels/slack?repo=${repo}`),

    "GET /api/launches/:id": acts(launch),
    "GET /api/launches/:id/content": acts(`${launch}/content`),
    "GET /api/launches/:id/file": acts(`${launch}/file?path=a.txt`),
    "POST /api/launches/:id/draft": acts(`${launch}/draft`, { edits: [] }),
    "POST /api/launches/:id/preview": acts(`${launch}/preview`, { verdict: "comment" }),
    "POST /api/launches/:id/finish": acts(`${launch}/finish`, { revision: 0, how: "closed" }),
    "POST /api/launches/:id/resume": acts(`${launch}/resume`),
    "POST /api/launches/:id/follow-head": acts(`${launch}/follow-head`),
    "GET /api/confirmations/:id": acts(confirmation),
    "POST /api/confirmations/:id/confirm": acts(`${confirmation}/confirm`, { digest: "x" }),
    "POST /api/confirmations/:id/decline": acts(`${confirmation}/decline`),
  };
}
