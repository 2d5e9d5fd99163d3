import { createHmac, randomUUID } from "node:crypto";
import { mkdtempDisposable } from "node:fs/promises";
import { Agent, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Stack } from "../../test/support/stack.ts";
import { repeat, rest, timed, unhindered, withStack } from "../measure.ts";
import { against, median, printTable, type Suite } from "../report.ts";
import { startBareWorker, startProbot } from "../rivals/start.ts";

const PULLS = 50;
const DELIVERIES = 1500;
const CONNECTIONS = 16;
const ROUNDS = 7;

interface Signed {
  body: Buffer;
  signature: string;
}

function post(url: string, agent: Agent, { body, signature }: Signed): Promise<void> {
  const headers = {
    "content-type": "application/json",
    "content-length": body.length,
    "x-github-event": "issue_comment",
    "x-github-delivery": randomUUID(),
    "x-hub-signature-256": signature,
  };

  return new Promise((resolve, reject) => {
    request(`${url}/webhook`, { method: "POST", agent, headers }, (response) => {
      const taken = response.statusCode === 200 || response.statusCode === 202;
      response
        .resume()
        .on("end", () => (taken ? resolve() : reject(new Error(`${url} answered ${response.statusCode}`))));
    })
      .on("error", reject)
      .end(body);
  });
}

async function ratePerSecond(url: string, deliveries: Signed[]): Promise<number> {
  const agent = new Agent({ keepAlive: true });
  const queue = deliveries.values();
  const send = async (): Promise<void> => {
    for (const delivery of queue) await post(url, agent, delivery);
  };

  const ms = await timed(() => Promise.all(Array.from({ length: CONNECTIONS }, send)));
  agent.destroy();
  return (1000 * deliveries.length) / ms;
}

/** One real comment's payload for each of many pull requests. */
async function recordPayloads(stack: Stack): Promise<Record<string, unknown>[]> {
  const payloads: Record<string, unknown>[] = [];
  stack.sandbox.onEvent(({ name, payload }) => name === "issue_comment" && payloads.push(payload));

  const repo = await stack.createRepo();
  for (const pull of await repeat(PULLS, () => repo.openPull())) await pull.comment("A comment");
  await rest(stack);
  return payloads;
}

export const intake: Suite = (random) =>
  withStack({ bindings: unhindered }, async (stack) => {
    const secret = stack.sandbox.webhookSecret;
    await using directory = await mkdtempDisposable(join(tmpdir(), "pullwire-bench-"));
    await using bare = await startBareWorker(directory.path, secret);
    await using probot = await startProbot(directory.path, secret);
    const payloads = await recordPayloads(stack);

    // Each announces a comment that no snapshot has, so none can be skipped and each costs a row.
    const fresh = (): Signed => {
      const payload = random.pick(payloads);
      const body = Buffer.from(
        JSON.stringify({ ...payload, comment: { ...Object(payload.comment), node_id: randomUUID() } }),
      );
      return { body, signature: `sha256=${createHmac("sha256", secret).update(body).digest("hex")}` };
    };

    const rounds = await repeat(ROUNDS + 1, async () => {
      const deliveries = Array.from({ length: DELIVERIES }, fresh);

      // The bare Worker reads nothing, so neither does ours until its round is over.
      await stack.faults({ latencyMs: 5000 });
      const ours = await ratePerSecond(stack.url, deliveries);
      await stack.faults();
      for (let wait = 0; wait < 4; wait++) await stack.advance(3_600_000);

      return {
        ours,
        bare: await ratePerSecond(bare.url, deliveries),
        probot: await ratePerSecond(probot.url, deliveries),
      };
    });

    const counted = rounds.slice(1);
    const rate = (name: "ours" | "bare" | "probot"): number => Math.round(median(counted.map((round) => round[name])));
    const ratio = median(counted.map((round) => round.ours / round.bare));

    printTable(
      `Webhook intake: ${CONNECTIONS} connections, median of ${ROUNDS} interleaved rounds`,
      ["Server", "Deliveries a second", "Target"],
      [
        ["Pullwire", rate("ours"), `${ratio.toFixed(2)} of the bare Worker; ${against("0.8", ratio >= 0.8)}`],
        ["A bare Worker with one object call", rate("bare"), ""],
        ["Probot with one SQLite row", rate("probot"), ""],
      ],
    );
  });
