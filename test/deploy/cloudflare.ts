import { randomUUID } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { getRequestListener } from "@hono/node-server";
import { Hono, type HonoRequest } from "hono";
import { UnsecuredJWT } from "jose";
import { listen, metadataSchema, Runtime, type Upload } from "./runtime.ts";

export const ACCOUNT = { id: "a".repeat(32), name: "Acme" };

const jwt = new UnsecuredJWT({}).setExpirationTime("1d").encode();
const page = { page: 1, per_page: 100, total_pages: 1, count: 1, total_count: 1 };

function success(result: unknown): Response {
  return Response.json({ success: true, errors: [], messages: [], result, result_info: page });
}

export function failure(status: number, code: number, message: string): Response {
  return Response.json({ success: false, errors: [{ code, message }], messages: [], result: null }, { status });
}

const noWorker = (): Response => failure(404, 10007, "This Worker does not exist on your account.");

type Manifest = Record<string, { hash: string }>;

/** As much of Cloudflare's API as wrangler uses to deploy one Worker, which it then runs. */
export class Cloudflare {
  accounts = [ACCOUNT];
  secrets: Record<string, string> = {};
  upload: Upload | undefined;
  readonly namespaces: { id: string; title: string }[] = [];
  /** Each request, as its method and path. */
  readonly requests: string[] = [];
  /** Answers in the API's place, where it gives a response. */
  interfere:
    | ((route: string, request: HonoRequest) => Response | undefined | Promise<Response | undefined>)
    | undefined;

  readonly #runtime: Runtime;
  readonly #server = createServer(getRequestListener(this.#api().fetch, { overrideGlobalObjects: false }));
  #apiUrl = "";
  #migrationTag: string | undefined;
  #manifest: Manifest = {};
  #staged: Upload | undefined;

  private constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  static async start(directory: string): Promise<Cloudflare> {
    const cloudflare = new Cloudflare(await Runtime.start(directory));
    cloudflare.#apiUrl = await listen(cloudflare.#server);

    return cloudflare;
  }

  get workerUrl(): string {
    return this.#runtime.url;
  }

  /** Points wrangler here, and keeps it from calling anywhere else. */
  get env(): Record<string, string> {
    return {
      CLOUDFLARE_API_BASE_URL: this.#apiUrl,
      CLOUDFLARE_API_TOKEN: "stand-in",
      WRANGLER_SEND_METRICS: "false",
      WRANGLER_SEND_ERROR_REPORTS: "false",
    };
  }

  async close(): Promise<void> {
    this.#server.close().closeAllConnections();
    await this.#runtime.close();
  }

  #api(): Hono {
    return new Hono()
      .use(async (c, next) => {
        const route = `${c.req.method} ${c.req.path}`;
        this.requests.push(route);
        return (await this.interfere?.(route, c.req)) ?? next();
      })
      .get("/user/tokens/verify", () => success({ status: "active" }))
      .get("/user", () => success({ email: "alice@example.com" }))
      .get("/accounts", () => success(this.accounts))
      .get("/memberships", () => success(this.accounts.map((account) => ({ account }))))
      .route(`/accounts/${ACCOUNT.id}/storage/kv/namespaces`, this.#kv())
      .route(`/accounts/${ACCOUNT.id}/workers`, this.#workers())
      .notFound((c) => failure(400, 7003, `The stand-in for Cloudflare lacks ${c.req.method} ${c.req.path}`));
  }

  #kv(): Hono {
    return new Hono()
      .get("/", (c) => success((c.req.query("page") ?? "1") === "1" ? this.namespaces : []))
      .post("/", async (c) => {
        const { title } = await c.req.json<{ title: string }>();
        if (this.namespaces.some((one) => one.title === title)) return failure(400, 10014, "The title exists.");

        this.namespaces.push({ id: randomUUID().replaceAll("-", ""), title });
        return success(this.namespaces.at(-1));
      });
  }

  #workers(): Hono {
    const ifDeployed = (result: () => unknown) => (): Response => (this.upload ? success(result()) : noWorker());
    const script = (): object => ({
      id: "pullwire",
      tag: "tag",
      last_deployed_from: "wrangler",
      migration_tag: this.#migrationTag,
    });
    const subdomain = { enabled: true, previews_enabled: false };

    return new Hono()
      .get("/subdomain", () => success({ subdomain: "acme" }))
      .get("/scripts", () => success(this.upload ? [script()] : []))
      .get(
        "/services/pullwire",
        ifDeployed(() => ({ default_environment: { script: script() } })),
      )
      .get(
        "/workers/pullwire",
        ifDeployed(() => ({ subdomain })),
      )
      .post("/scripts/pullwire/subdomain", () => success(subdomain))
      .get(
        "/scripts/pullwire/settings",
        ifDeployed(() => ({ bindings: this.upload?.metadata.bindings })),
      )
      .patch("/scripts/pullwire/script-settings", () => success({}))
      .get(
        "/scripts/pullwire/deployments",
        ifDeployed(() => ({ deployments: [] })),
      )
      .get(
        "/scripts/pullwire/secrets",
        ifDeployed(() => Object.keys(this.secrets).map((name) => ({ name }))),
      )

      .patch("/scripts/pullwire/secrets-bulk", async (c) => {
        if (!this.upload) return noWorker();

        const { secrets } = await c.req.json<{ secrets: Record<string, { text: string }> }>();
        for (const [name, { text }] of Object.entries(secrets)) this.secrets[name] = text;
        await this.#runtime.run(this.upload, this.secrets);
        return success({});
      })

      .post("/scripts/pullwire/assets-upload-session", async (c) => {
        this.#manifest = (await c.req.json<{ manifest: Manifest }>()).manifest;
        return success({ jwt, buckets: [Object.values(this.#manifest).map(({ hash }) => hash)] });
      })
      .post("/assets/upload", async (c) => {
        await this.#storeAssets(await c.req.formData());
        return success({ jwt });
      })

      .put("/scripts/pullwire", async (c) => {
        await this.#activate(await this.#readUpload(await c.req.formData()));
        return success({ ...script(), deployment_id: randomUUID() });
      })
      .post("/scripts/pullwire/versions", async (c) => {
        this.#staged = await this.#readUpload(await c.req.formData());
        return success({ id: randomUUID(), resources: { script: { etag: "etag" } } });
      })
      .post("/scripts/pullwire/deployments", async () => {
        if (this.#staged) await this.#activate(this.#staged);
        return success({ id: randomUUID() });
      });
  }

  async #storeAssets(form: FormData): Promise<void> {
    for (const [path, { hash }] of Object.entries(this.#manifest)) {
      const file = join(this.#runtime.assets, path);
      await mkdir(dirname(file), { recursive: true });
      await writeFile(file, await new Response(form.get(hash)).text(), "base64");
    }
  }

  async #readUpload(form: FormData): Promise<Upload> {
    const parts: Record<string, string> = {};
    for (const [name, part] of form) parts[name] = await new Response(part).text();

    const { metadata: json = "", ...modules } = parts;
    const metadata = metadataSchema.parse(JSON.parse(json));
    const earlier = this.upload?.metadata.bindings ?? [];
    metadata.bindings = metadata.bindings.map((binding) =>
      binding.type === "inherit" ? (earlier.find(({ name }) => name === binding.name) ?? binding) : binding,
    );

    return { metadata, modules };
  }

  async #activate(upload: Upload): Promise<void> {
    if (!upload.metadata.keep_bindings.includes("secret_text")) this.secrets = {};
    this.#migrationTag = upload.metadata.migrations?.new_tag ?? this.#migrationTag;
    this.upload = upload;

    await this.#runtime.run(upload, this.secrets);
  }
}
