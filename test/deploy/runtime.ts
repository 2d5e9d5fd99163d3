import { once } from "node:events";
import { createServer, request, type Server } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { z } from "zod";

export const metadataSchema = z.object({
  main_module: z.string(),
  compatibility_date: z.string(),
  compatibility_flags: z.array(z.string()).default([]),
  bindings: z.array(z.looseObject({ name: z.string(), type: z.string() })),
  keep_bindings: z.array(z.string()).default([]),
  migrations: z.object({ new_tag: z.string() }).optional(),
  assets: z.object({ config: z.object({ run_worker_first: z.boolean().optional() }) }),
});

/** What wrangler uploaded. */
export interface Upload {
  metadata: z.infer<typeof metadataSchema>;
  modules: Record<string, string>;
}

export async function listen(server: Server): Promise<string> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  const address = server.address();

  return `http://127.0.0.1:${typeof address === "object" && address?.port}`;
}

/** Runs an upload in workerd with nothing but its own bindings and the stored secrets, at an address that stays. */
export class Runtime {
  url = "";
  readonly assets: string;
  readonly #directory: string;
  #miniflare: Miniflare | undefined;
  #port: string | undefined;

  readonly #edge = createServer((incoming, outgoing) => {
    if (!this.#port) return void outgoing.writeHead(404).end("There is nothing here yet.");

    const { method, headers, url: path } = incoming;
    const forwarded = request({ host: "127.0.0.1", port: this.#port, method, headers, path, agent: false }, (answer) =>
      answer.pipe(outgoing.writeHead(answer.statusCode ?? 502, answer.headers)),
    );
    incoming.pipe(forwarded.on("error", () => outgoing.destroy()));
  });

  private constructor(directory: string) {
    this.#directory = directory;
    this.assets = join(directory, "assets");

    this.#edge.on("upgrade", ({ url, headers }, client) => {
      if (!this.#port) return client.destroy();

      const lines = [`GET ${url} HTTP/1.1`, ...Object.entries(headers).map(([name, value]) => `${name}: ${value}`)];
      const worker = connect(Number(this.#port), "127.0.0.1");
      worker.write(`${lines.join("\r\n")}\r\n\r\n`);
      return pipeline(client, worker, client, () => {});
    });
  }

  static async start(directory: string): Promise<Runtime> {
    const runtime = new Runtime(directory);
    runtime.url = await listen(runtime.#edge);

    return runtime;
  }

  async run({ metadata, modules }: Upload, secrets: Record<string, string>): Promise<void> {
    await this.#stop();

    const bound = (type: string): Upload["metadata"]["bindings"] =>
      metadata.bindings.filter((one) => one.type === type);
    const { [metadata.main_module]: main = "", ...texts } = modules;
    const storage = join(this.#directory, "storage");

    this.#miniflare = new Miniflare(
      convertV4MiniflareOptions({
        host: "127.0.0.1",
        port: 0,
        cf: false,
        telemetry: { enabled: false },
        resourcePersistencePath: storage,
        isolatedResourcePersistencePath: storage,
        handleStructuredLogs: ({ message }) => void (process.env.PULLWIRE_TEST_LOGS && console.error(message)),
        workers: [
          {
            name: "deployed",
            compatibilityDate: metadata.compatibility_date,
            compatibilityFlags: metadata.compatibility_flags,
            modulesRoot: this.#directory,
            modules: [
              { type: "ESModule", path: join(this.#directory, metadata.main_module), contents: main },
              ...Object.entries(texts).map(([name, contents]) => ({
                type: "Text" as const,
                path: join(this.#directory, name),
                contents,
              })),
            ],
            bindings: secrets,
            kvNamespaces: Object.fromEntries(bound("kv_namespace").map((kv) => [kv.name, String(kv.namespace_id)])),
            durableObjects: Object.fromEntries(
              bound("durable_object_namespace").map((one) => [
                one.name,
                { className: String(one.class_name), useSQLite: true },
              ]),
            ),
            assets: {
              directory: this.assets,
              binding: bound("assets")[0]?.name,
              routerConfig: {
                has_user_worker: true,
                invoke_user_worker_ahead_of_assets: metadata.assets.config.run_worker_first,
              },
            },
          },
        ],
      }),
    );
    this.#port = (await this.#miniflare.ready).port;
  }

  async close(): Promise<void> {
    this.#edge.close().closeAllConnections();
    await this.#stop();
  }

  async #stop(): Promise<void> {
    this.#port = undefined;
    await this.#miniflare?.dispose();
  }
}
