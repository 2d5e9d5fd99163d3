import { execFileSync } from "node:child_process";
import { createHmac, randomUUID } from "node:crypto";
import { globSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";
import { deserialize, serialize } from "node:v8";
import { describeLog, type LogEntry } from "../../client/cli/serve/log.ts";
import { openSandbox, sandboxBindings } from "../../client/cli/serve/sandbox.ts";
import { openState } from "../../client/cli/serve/state.ts";
import type { LocalWorker } from "../../client/cli/serve/worker.ts";
import { type Actor, Cast } from "../../sandbox/demo/actor.ts";
import type { Sandbox } from "../../sandbox/index.ts";
import { Agent, type Connection } from "./agent.ts";
import { testBuild } from "./build.ts";
import { ControlledWorker } from "./controlled-worker.ts";
import { createRepo, type NewRepo, type Repo } from "./repo.ts";
import type { PendingAlarm, Rewrite, Usage } from "./worker/protocol.ts";

export interface StackOptions {
  /** With "token" there is no App, and the Worker reads with alice's token. */
  mode?: "app" | "token";
  /** With false, the sandbox delivers none. */
  webhooks?: boolean;
  /** With true, distant timers such as the sweep's fire by themselves, and not only on `advance`. */
  realTimers?: boolean;
  bindings?: Record<string, string>;
  /** Starts from what `save` wrote, with both clocks set back to when it did. */
  saved?: { archive: string; at: number };
}

export interface AgentOptions extends Connection {
  /** By default a new name each time, so that no two tests share an inbox. */
  name?: string;
  scopes?: string[];
  repos?: string[];
}

/** Starts the sandbox and the Worker as `pullwire serve` does, on free ports and in a temporary directory. */
export async function startStack({
  mode = "app",
  webhooks = true,
  realTimers = false,
  bindings,
  saved,
}: StackOptions = {}): Promise<Stack> {
  await using cleanup = new AsyncDisposableStack();

  const directory = await mkdtemp(join(tmpdir(), "pullwire-test-"));
  cleanup.defer(() => rm(directory, { recursive: true, force: true, maxRetries: 3 }));

  if (saved) execFileSync("tar", ["-xzf", saved.archive, "-C", directory]);
  const offset = saved ? saved.at - Date.now() : 0;

  const state = openState(directory, "sandbox");
  cleanup.defer(() => state.close());

  const sandbox = await openSandbox(state, 0);
  cleanup.defer(() => sandbox.close());
  sandbox.advance(offset);

  const logs: LogEntry[] = [];
  const token = mode === "token" ? sandbox.users.alice?.github : undefined;
  const worker = await ControlledWorker.start(
    {
      build: await testBuild(directory),
      state,
      port: 0,
      bindings: { ...sandboxBindings(sandbox, token), ...(realTimers && { TEST_REAL_TIMERS: "1" }), ...bindings },
      onLog: (entry) => {
        logs.push(entry);
        if (process.env.PULLWIRE_TEST_LOGS || entry.event === "console") console.error(describeLog(entry));
      },
    },
    offset,
  );
  cleanup.defer(() => worker.current.close());

  if (webhooks) sandbox.deliverTo(`${worker.current.url}/webhook`);
  return new Stack(directory, sandbox, worker, logs, cleanup.move());
}

export class Stack {
  readonly url: string;
  readonly sandbox: Sandbox;
  readonly logs: LogEntry[];
  readonly alice: Actor;
  readonly bob: Actor;
  readonly carol: Actor;
  readonly mallory: Actor;
  settleTimeoutMs = 20_000;
  readonly #directory: string;
  readonly #cast: Cast;
  readonly #worker: ControlledWorker;
  readonly #cleanup: AsyncDisposableStack;
  #serial = 0;

  constructor(
    directory: string,
    sandbox: Sandbox,
    worker: ControlledWorker,
    logs: LogEntry[],
    cleanup: AsyncDisposableStack,
  ) {
    this.#directory = directory;
    this.url = worker.current.url;
    this.sandbox = sandbox;
    this.logs = logs;
    this.#worker = worker;
    this.#cleanup = cleanup;
    this.#cast = new Cast(sandbox);

    this.alice = this.actor("alice");
    this.bob = this.actor("bob");
    this.carol = this.actor("carol");
    this.mallory = this.actor("mallory");
  }

  /** The running Worker, for its seeding routes and its Miniflare. */
  get worker(): LocalWorker {
    return this.#worker.current;
  }

  actor(login: string): Actor {
    return this.#cast.actor(login);
  }

  /** A new private repository of acme's, which alice, bob and carol can write to. */
  createRepo(options: NewRepo = {}): Promise<Repo> {
    return createRepo(this.#cast, `repo-${++this.#serial}`, options);
  }

  async agent(login: string, options: AgentOptions = {}): Promise<Agent> {
    const { name = `agent-${++this.#serial}`, scopes, repos } = options;
    const { token } = await this.worker.addAgent({ githubToken: this.actor(login).token, name, scopes, repos });

    const agent = await Agent.connect(this.url, token, options);
    this.#cleanup.defer(() => agent.close());
    return agent;
  }

  /** Replaces the sandbox's faults. With no argument, it clears them. */
  async faults(faults: Record<string, number | boolean> = {}): Promise<void> {
    await this.#control("PUT", "faults", faults);
  }

  /** What the Worker has asked of GitHub since `clearRequests`. */
  async requests(): Promise<{ method: string; path: string }[]> {
    return JSON.parse(await this.#control("GET", "requests"));
  }

  async clearRequests(): Promise<void> {
    await this.#control("DELETE", "requests");
  }

  /** Sends the Worker a signed webhook. A string goes out as it is. */
  deliver(event: string, payload: object | string, headers: Record<string, string> = {}): Promise<Response> {
    const body = typeof payload === "string" ? payload : JSON.stringify(payload);
    const signature = createHmac("sha256", this.sandbox.webhookSecret).update(body).digest("hex");

    return fetch(`${this.url}/webhook`, {
      method: "POST",
      body,
      headers: {
        "content-type": "application/json",
        "x-github-event": event,
        "x-github-delivery": randomUUID(),
        "x-hub-signature-256": `sha256=${signature}`,
        ...headers,
      },
    });
  }

  /** Kills the Worker, and starts it again on the same state, port and clock. */
  restart(whileDown?: () => Promise<unknown>): Promise<void> {
    return this.#worker.restart(whileDown);
  }

  /** Restarts as a release would that has a new version of these stored values of each pull request. */
  outdate(keys: string[]): Promise<void> {
    return this.restart(async () => {
      for (const file of globSync(`${this.#directory}/worker/do/*-PullRequest/[0-9a-f]*.sqlite`)) {
        using database = new DatabaseSync(file);

        for (const key of keys) {
          const row = database.prepare("SELECT value FROM _cf_KV WHERE key = ?").get(key);
          if (!(row?.value instanceof Uint8Array)) continue;

          const outdated = serialize({ ...deserialize(row.value), version: 0 });
          database.prepare("UPDATE _cf_KV SET value = ? WHERE key = ?").run(outdated, key);
        }
      }
    });
  }

  /** Packs the Worker's and the sandbox's state. */
  save(archive: string): Promise<void> {
    const owner = ["--owner=0", "--group=0", "--numeric-owner"];
    const leftOut = ["--exclude=build-*", "--exclude=worker.json", "--exclude=lock.*", "--exclude=*-shm"];

    return this.restart(async () =>
      execFileSync("tar", ["-czf", archive, ...owner, ...leftOut, "-C", this.#directory, "."]),
    );
  }

  /** Every object loses its memory. Its storage, alarm and hibernating sockets stay. */
  evict(): Promise<void> {
    return this.#worker.evict();
  }

  /** Makes stored rows look damaged, or written by another release, and evicts. */
  rewrite(rows: Rewrite): Promise<void> {
    return this.#worker.rewrite(rows);
  }

  /** The time on the Worker's and the sandbox's clocks. */
  now(): number {
    return Date.now() + this.#worker.offset;
  }

  /** Lets what is under way finish, moves both clocks in one jump, and runs the alarms that are then due. */
  async advance(ms: number): Promise<void> {
    await this.settle();
    await this.moveClocks(ms);
    await this.settle();
  }

  /** Like `advance`, but waits for nothing before or after. */
  async moveClocks(ms: number): Promise<void> {
    this.sandbox.advance(ms);
    await this.#worker.advance(ms);
  }

  /** What Cloudflare would have billed for so far. */
  usage(): Promise<Usage> {
    return this.#worker.usage();
  }

  /** Pending alarms, soonest first. Asking can wake an object. */
  async alarms(): Promise<PendingAlarm[]> {
    return (await this.#worker.activity()).alarms;
  }

  /** Waits until no webhook is on its way, no task is running and no alarm is due. Later alarms stay pending. */
  async settle(): Promise<void> {
    await this.#alarmsAtRest();
  }

  /** The alarms of the very look that found it at rest. By a later look, one of them may have begun its work. */
  async #alarmsAtRest(): Promise<PendingAlarm[]> {
    const deadline = Date.now() + this.settleTimeoutMs;

    // An alarm that has just ended may have caused a webhook, so one quiet look is not enough.
    for (let quietLooks = 0; ; ) {
      await this.sandbox.idle();
      const { alarms, busy } = await this.#worker.activity();
      const due = alarms.filter((alarm) => alarm.inMs <= 0);

      quietLooks = busy || due.length > 0 ? 0 : quietLooks + 1;
      if (quietLooks === 2) return alarms;
      if (quietLooks > 0) continue;

      if (Date.now() > deadline) throw new Error(`The Worker does not come to rest: ${JSON.stringify({ busy, due })}`);
      await sleep(10);
    }
  }

  /** Runs through the near timers too, so that the Worker does nothing more until the test acts. */
  async quiet(): Promise<void> {
    const next = (await this.#alarmsAtRest()).findLast(({ unaided }) => unaided);
    if (!next) return;

    await this.advance(Math.max(next.inMs, 0));
    return this.quiet();
  }

  close(): Promise<void> {
    return this.#cleanup.disposeAsync();
  }

  async #control(method: string, path: string, body?: object): Promise<string> {
    const headers = { "content-type": "application/json" };
    const response = await fetch(`${this.sandbox.url}/_sandbox/${path}`, {
      method,
      headers,
      body: JSON.stringify(body),
    });

    const text = await response.text();
    if (!response.ok) throw new Error(`The sandbox answered ${response.status} for ${path}: ${text}`);
    return text;
  }
}
