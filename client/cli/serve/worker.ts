import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { z } from "zod";
import type { WorkerBuild } from "./build.ts";
import { tieWorkerdToThisProcess } from "./lifetime.ts";
import { isRoutine, type LogEntry, parseLog } from "./log.ts";
import { LOOPBACK } from "./machine.ts";
import type { State } from "./state.ts";

tieWorkerdToThisProcess();

const ASSETS_WORKER = "export default { fetch: (request, env) => env.ASSETS.fetch(request) };";

/** Miniflare lets a Worker's own `fetch` reach private networks too, where a channel's host name could point. */
const LOCAL_NETWORK = { allow: ["public", "127.0.0.0/8", "::1/128"], tlsOptions: { trustBrowserCas: true } };

export interface WorkerSettings {
  build: WorkerBuild;
  state: State;
  port: number;
  bindings: Record<string, string>;
  onLog(entry: LogEntry): void;
}

export interface AgentRequest {
  githubToken: string;
  name: string;
  /** A token from an earlier start, to be given out again unless it was revoked. */
  token?: string;
  /** With false, an agent that has the name and another token is left alone, and this one gets a number. */
  replace?: boolean;
  scopes?: string[];
  repos?: string[];
}

const AgentGrant = z.object({ token: z.string(), login: z.string(), name: z.string() });
export type AgentGrant = z.infer<typeof AgentGrant>;

const Link = z.object({ url: z.string() });
const Refusal = z.object({ error: z.string() });

export interface LocalWorker {
  url: string;
  port: number;
  miniflare: Miniflare;
  addAgent(request: AgentRequest): Promise<AgentGrant>;
  loadRepository(repo: string): Promise<void>;
  /** Opens the dashboard, once, as the owner of this GitHub token. */
  signInLink(githubToken: string): Promise<string>;
  close(): Promise<void>;
}

/** Runs the Worker in workerd, on loopback, with its objects in the state directory. */
export async function startWorker({ build, state, port, bindings, onLog }: WorkerSettings): Promise<LocalWorker> {
  const localSecret = randomBytes(32).toString("hex");
  const secrets = { ENCRYPTION_KEY: state.secrets.encryptionKey, LOCAL_SECRET: localSecret };
  const { assets: _, ...options } = build.options;
  const storage = join(state.directory, "worker");

  const miniflare = new Miniflare(
    convertV4MiniflareOptions({
      host: LOOPBACK,
      port,
      cf: false,
      telemetry: { enabled: false },
      logRequests: false,
      resourcePersistencePath: storage,
      isolatedResourcePersistencePath: storage,
      handleStructuredLogs: (line) => {
        if (!isRoutine(line)) onLog(parseLog(line));
      },
      workers: [
        {
          ...options,
          serviceBindings: { ASSETS: "assets", LOCAL_NETWORK: { network: LOCAL_NETWORK } },
          modules: true,
          script: build.script,
          bindings: Object.assign({}, options.bindings, secrets, bindings),
        },
        // On the Worker itself, assets put a router before every request, only for it to choose the Worker each time.
        {
          ...build.options,
          name: "assets",
          modules: true,
          script: ASSETS_WORKER,
          durableObjects: {},
          kvNamespaces: {},
        },
      ],
    }),
  );

  const address = await miniflare.ready.catch(async (error: unknown) => {
    await miniflare.dispose().catch(() => {});
    throw error;
  });

  async function seed(path: string, body: object): Promise<unknown> {
    const response = await fetch(new URL(`/_local/${path}`, address), {
      method: "POST",
      headers: { authorization: `Bearer ${localSecret}`, "content-type": "application/json" },
      body: JSON.stringify(body),
    });

    const answer = await response.json().catch(() => undefined);
    if (response.ok) return answer;
    throw new Error(Refusal.safeParse(answer).data?.error ?? `The Worker answered ${response.status} for ${path}.`);
  }

  return {
    url: address.origin,
    port: Number(address.port),
    miniflare,
    addAgent: async (request) => AgentGrant.parse(await seed("agents", request)),
    loadRepository: async (repo) => void (await seed("repositories", { repo })),
    signInLink: async (githubToken) => Link.parse(await seed("sign-in-link", { githubToken })).url,
    close: () => miniflare.dispose(),
  };
}
