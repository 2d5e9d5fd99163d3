import { once } from "node:events";
import { personHeaders } from "../../test/support/browser.ts";
import { repeat, unhindered, withStack } from "../measure.ts";
import { printTable, type Suite, spread } from "../report.ts";
import { createScene, LARGE, type Scene, SMALL } from "../scene.ts";

const SAMPLES = 30;
const VIEWS = ["", "/viewer", "/activity", "/merges", "/agents", "/health"].map((view) => `/api/dashboard${view}`);
const LISTS = ["/health", "/api/me", "/api/tokens", "/api/freezes", "/api/doctor", ...VIEWS];

/** Sends a person's requests, and keeps each one's time under its route. */
class Visitor {
  readonly times = new Map<string, number[]>();
  readonly #url: string;
  readonly #headers: Record<string, string>;

  constructor(url: string, headers: Record<string, string>) {
    this.#url = url;
    this.#headers = headers;
  }

  /** `id` takes the place of the "…" in `route`. */
  async send<Answer>(route: string, id = "", body?: object): Promise<Answer> {
    const [method, path] = route.replace("…", id).split(" ");
    const start = performance.now();
    const response = await fetch(this.#url + path, { method, headers: this.#headers, body: JSON.stringify(body) });
    const text = await response.text();

    this.#note(route, start);
    if (!response.ok) throw new Error(`${route} answered ${response.status}: ${text}`);
    return JSON.parse(text || "null");
  }

  async open(path: string, headers = this.#headers): Promise<void> {
    const start = performance.now();
    const socket = new WebSocket(this.#url.replace("http", "ws") + path, { headers });
    await once(socket, "open");

    this.#note(`GET ${path}`, start);
    socket.close();
  }

  #note(route: string, start: number): void {
    const name = route.replace(/\?.*/, "");
    this.times.set(name, [...(this.times.get(name) ?? []), performance.now() - start]);
  }
}

async function runDashboard(visitor: Visitor, { pull }: Scene): Promise<void> {
  for (const path of LISTS) await visitor.send(`GET ${path}`);
  await visitor.send("GET /api/doctor/repository?repo=…", pull.repo);
  await visitor.send("GET /api/dashboard/pulls/…", `${pull.repo}/${pull.number}`);
  await visitor.open("/api/dashboard/live?owner=acme");

  await visitor.send("POST /api/freeze", "", { target: pull.repo, reason: "A release" });
  await visitor.send("POST /api/unfreeze", "", { target: pull.repo });
  await visitor.send("POST /api/sign-in-links", "", {});

  const { token } = await visitor.send<{ token: string }>("POST /api/tokens", "", { name: "timed" });
  await visitor.open("/events", { authorization: `Bearer ${token}` });
  await visitor.send("DELETE /api/tokens/…", "timed");
}

async function runReview(visitor: Visitor, { path }: Scene, id: string): Promise<void> {
  const edits = [{ entry: { type: "note", id: "note", kind: "COMMENT", body: "Why?" } }];

  await visitor.send("GET /api/launches/…", id);
  await visitor.send("GET /api/launches/…/content", id);
  await visitor.send(`GET /api/launches/…/file?path=${path}`, id);

  const { revision } = await visitor.send<{ revision: number }>("POST /api/launches/…/draft", id, { edits });
  await visitor.send("POST /api/launches/…/finish", id, { revision, how: "sent" });
}

async function runConfirmation(visitor: Visitor, id: string): Promise<void> {
  const { digest } = await visitor.send<{ digest: string }>("GET /api/confirmations/…", id);

  await visitor.send("POST /api/confirmations/…/confirm", id, { digest });
}

async function timeRoutes(scene: Scene): Promise<Map<string, number[]>> {
  const { stack, pull } = scene;
  const visitor = new Visitor(stack.url, await personHeaders(stack, "alice"));
  const agent = await stack.agent("alice", { toolsets: "monitor,human" });
  const ask = async (tool: string, input: object): Promise<string> =>
    (await agent.call<{ launchId: string }>(tool, { ...pull.ref, ...input })).launchId;

  await repeat(2 * SAMPLES, async (round) => {
    if (round === SAMPLES) visitor.times.clear();
    // Nobody asks this fast, and GitHub's limits for a minute would not allow it.
    if (round % 10 === 0) await stack.advance(65_000);

    const review = { commitId: pull.headSha, verdict: "comment", body: `Round ${round}` };

    await runDashboard(visitor, scene);

    const launchId = await ask("open_code_diff", {});
    await runReview(visitor, scene, launchId);
    await agent.call("pr_wait", { launchId });

    await runConfirmation(visitor, await ask("submit_pr_review", review));
    await stack.settle();
  });

  return visitor.times;
}

export const routes: Suite = (random) =>
  withStack({ bindings: unhindered }, async (stack) => {
    const small = await timeRoutes(await createScene(stack, random, SMALL));
    const large = await timeRoutes(await createScene(stack, random, LARGE));
    const rows = [...small].map(([route, times]) => [`\`${route}\``, spread(times), spread(large.get(route) ?? [])]);

    printTable(`Routes, with no delay at GitHub: p50 / p95 of ${SAMPLES}`, ["Route", "Small", "Large"], rows);
  });
