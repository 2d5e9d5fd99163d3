import { Hono } from "hono";
import { html } from "hono/html";
import { z } from "zod";
import { found, invalid } from "../errors.ts";
import { appJson } from "../json/accounts.ts";
import { createApp, newPrivateKey } from "../model/accounts.ts";
import { issueCode, spendCode } from "../model/grants.ts";
import { install } from "../model/installations.ts";
import { hourMs, newSecret } from "../model/tokens.ts";
import { permissionsInput } from "../rest/apps.ts";
import { type Env, param, type Request } from "../rest/request.ts";
import type { App } from "../state/records.ts";
import { sendBack, submitted, webPage } from "./page.ts";

/** Creating an App from a manifest, and installing it. The browser is always alice's. */
export const appPages = new Hono<Env>();

const visitor = "alice";

const manifestInput = z.object({
  name: z.string().min(1).max(34),
  url: z.url(),
  redirect_url: z.url(),
  hook_attributes: z.object({ url: z.url(), active: z.boolean().default(true) }).optional(),
  callback_urls: z.array(z.url()).max(10).default([]),
  setup_url: z.url().optional(),
  public: z.boolean().default(false),
  default_permissions: permissionsInput.default({}),
  default_events: z.array(z.string()).default([]),
});
const creation = z.object({ manifest: z.string(), state: z.string().optional(), confirm: z.string().optional() });

/** An App can subscribe to an event only with one of these permissions. Installation events are never subscribed to. */
const eventsByPermission: Record<string, string> = {
  actions: "workflow_job workflow_run",
  administration: "branch_protection_configuration branch_protection_rule repository_ruleset",
  checks: "check_run check_suite",
  contents: "commit_comment create delete fork push release repository_dispatch workflow_dispatch",
  issues: "issue_comment issues milestone",
  members: "member membership organization team team_add",
  merge_queues: "merge_group",
  metadata: "installation_target label meta public repository star watch",
  pull_requests:
    "issue_comment milestone pull_request pull_request_review pull_request_review_comment pull_request_review_thread",
  statuses: "status",
  vulnerability_alerts: "dependabot_alert",
};

function checkEvents({ permissions, events }: Pick<App, "permissions" | "events">): void {
  const allowed = Object.keys(permissions).flatMap((name) => eventsByPermission[name]?.split(" ") ?? []);
  const refused = events.filter((event) => !allowed.includes(event));
  if (refused.length > 0)
    throw invalid("Integration", `Default events are not supported by permissions: ${refused.join(", ")}`);
}

appPages.on("POST", ["/settings/apps/new", "/organizations/:org/settings/apps/new"], async (c) => {
  const { world } = c.var;
  const owner = world.account(c.req.param("org") ?? visitor).login;
  const given = creation.parse(await submitted(c));
  const manifest = manifestInput.parse(JSON.parse(given.manifest));
  const rights = {
    permissions: { metadata: "read", ...manifest.default_permissions } as const,
    events: manifest.default_events,
  };
  checkEvents(rights);

  if (!given.confirm) {
    return webPage(
      c,
      "Create GitHub App",
      html`<form method="post">
      <p>${manifest.name}</p>
      <input type="hidden" name="manifest" value="${given.manifest}">
      ${given.state && html`<input type="hidden" name="state" value="${given.state}">`}
      <button name="confirm" value="yes">Create GitHub App for ${owner}</button>
    </form>`,
    );
  }

  const links = { callbackUrls: manifest.callback_urls, setupUrl: manifest.setup_url };
  const fields = {
    name: manifest.name,
    owner,
    public: manifest.public,
    privateKey: await newPrivateKey(),
    ...links,
    ...rights,
  };
  const app = createApp(world, fields, { ...manifest.hook_attributes, secret: newSecret("") });
  return sendBack(c, manifest.redirect_url, { code: issueCode(world, hourMs, { appId: app.id }), state: given.state });
});

appPages.post("/app-manifests/:code/conversions", (c) => {
  const { world } = c.var;
  const code = spendCode(world, param(c, "code"));
  const app = world.db.apps.need(found(code?.login ? undefined : code).appId);
  const [hook] = world.db.hooks.of(`app:${app.id}`);
  return c.json(
    {
      ...appJson(world, app),
      client_secret: app.clientSecret,
      webhook_secret: hook?.secret ?? null,
      pem: app.privateKey,
    },
    201,
  );
});

// Enterprise Server keeps these pages under /github-apps.
const installPages = ["/apps/:slug/installations/new", "/github-apps/:slug/installations/new"];

function installing(c: Request): { app: App; account: string } {
  const { world } = c.var;
  const app = found(world.db.apps.of(param(c, "slug"))[0]);
  const target = app.public ? world.db.accounts.get(Number(c.req.query("target_id"))) : undefined;
  return { app, account: target?.login ?? app.owner };
}

appPages.on("GET", installPages, (c) => {
  const { app, account } = installing(c);
  const repos = c.var.world.db.repos.all().filter(({ owner }) => owner === account);
  const boxes = repos.map(
    ({ id, name }) => html`<label><input type="checkbox" name="repository_ids" value="${id}"> ${name}</label>`,
  );
  return webPage(
    c,
    `Install ${app.name} on ${account}`,
    html`<form method="post">
    <p>Tick none for all repositories.</p>${boxes}<button>Install</button>
  </form>`,
  );
});

appPages.on("POST", installPages, async (c) => {
  const { app, account } = installing(c);
  const repoIds = new URLSearchParams(await c.req.text()).getAll("repository_ids").map(Number);
  const { id } = install(c.var.world, visitor, app, account, repoIds.length > 0 ? repoIds : undefined);

  if (!app.setupUrl) return webPage(c, "Installed", html`<p>${app.name} is installed on ${account}.</p>`);
  return sendBack(c, app.setupUrl, {
    installation_id: String(id),
    setup_action: "install",
    state: c.req.query("state"),
  });
});
