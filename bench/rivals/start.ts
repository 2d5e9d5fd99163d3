import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { buildWorker } from "../../client/cli/serve/build.ts";

export interface Rival extends AsyncDisposable {
  url: string;
}

export async function startBareWorker(directory: string, secret: string): Promise<Rival> {
  const { script, options } = await buildWorker("bench/rivals/bare-worker.js");
  const miniflare = new Miniflare(
    convertV4MiniflareOptions({
      host: "127.0.0.1",
      port: 0,
      cf: false,
      telemetry: { enabled: false },
      logRequests: false,
      resourcePersistencePath: join(directory, "bare"),
      modules: true,
      script,
      compatibilityDate: String(options.compatibilityDate),
      bindings: { SECRET: secret },
      durableObjects: { HINTS: { className: "Hints", useSQLite: true } },
    }),
  );

  return { url: (await miniflare.ready).origin, [Symbol.asyncDispose]: () => miniflare.dispose() };
}

export async function startProbot(directory: string, secret: string): Promise<Rival> {
  const env = { ...process.env, SECRET: secret, DATABASE: join(directory, "probot.sqlite"), NODE_NO_WARNINGS: "1" };
  const child = fork(join(import.meta.dirname, "probot.ts"), { env });
  const [{ port }] = await once(child, "message");

  return { url: `http://127.0.0.1:${port}`, [Symbol.asyncDispose]: async () => void child.kill() };
}
