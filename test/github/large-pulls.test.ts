import { afterAll, expect, test, vi } from "vitest";
import { startStack } from "../support/stack.ts";

/** Cloudflare's limit for an isolate, which all of these pull requests share. */
vi.stubEnv("MINIFLARE_WORKERD_V8_FLAGS", "--max-old-space-size=128");

/** `PULLS=4` plays the same beside more of them. */
const PULLS = Number(process.env.PULLS ?? 1);
const COMMENTS = 1000;

const stack = await startStack({ webhooks: false });
afterAll(() => stack.close());

const repo = await stack.createRepo();
const agent = await stack.agent("alice", { toolsets: "all" });

/** One character beyond Latin-1 doubles what a text takes in memory. */
const longText = (index) => `${`${index} → "quoted" \\ \n`.padEnd(59_990, "x")}The end.`;

async function talkedOver() {
  const pull = await repo.openPull();
  for (let index = 0; index < COMMENTS; index++) await pull.as(stack.bob).comment(longText(index));

  return pull;
}

test("a thousand long comments fit the heap, and feedback gives each whole", { timeout: 120_000 * PULLS }, async () => {
  const pulls = [];
  while (pulls.length < PULLS) pulls.push(await talkedOver());

  // The second read asks for all of its pages at once.
  for (const offset of [0, COMMENTS - 1]) {
    const pages = await Promise.all(
      pulls.map(({ ref }) => agent.call("pr_monitor", { action: "feedback", ...ref, offset })),
    );

    for (const { items, omitted } of pages) {
      expect(items.map(({ untrusted }) => untrusted.body)).toEqual([longText(offset)]);
      expect(omitted).toEqual(offset === 0 ? { items: COMMENTS - 1, nextOffset: 1 } : undefined);
    }
  }
});
