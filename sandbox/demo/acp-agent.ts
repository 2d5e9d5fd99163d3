// A coding agent with no model, for `pullwire run --acp "node acp-agent.ts [script]"`. It knows the flaws that its
// script lists: as a reviewer it finds them one round at a time, and as an author it mends them. It approves the rest.
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import * as acp from "@agentclientprotocol/sdk";
import { connectTools } from "./acp-tools.ts";
import type { Story } from "./stories.ts";
import { answerFeedback, type CallOnPull, reviewOf } from "./work.ts";

/** The first argument, as JSON. `pauseMs` is how long it seems to think. */
export type Script = Pick<Story, "path" | "first" | "flaws"> & { pauseMs?: number };

const { path = "", first = "", flaws = [], pauseMs = 0 }: Partial<Script> = JSON.parse(process.argv[2] ?? "{}");
const sessions = new Map<string, acp.NewSessionRequest>();

/** How many of the flaws are mended in this checkout, or -1 if it is not the script's. */
async function roundIn(cwd: string): Promise<number> {
  const text = await readFile(join(cwd, path), "utf8").catch(() => undefined);
  return text === undefined ? -1 : [first, ...flaws.map(({ mended }) => mended)].indexOf(text);
}

async function review(call: CallOnPull, cwd: string): Promise<void> {
  const { headSha } = await call<{ headSha: string }>("review_claim", {});
  await sleep(pauseMs);

  const round = await roundIn(cwd);
  await call("review_complete", reviewOf(headSha, path, { found: flaws[round], fixed: flaws[round - 1] }));
}

async function fix(call: CallOnPull, cwd: string): Promise<void> {
  const flaw = flaws[await roundIn(cwd)];
  await sleep(pauseMs);

  if (flaw) {
    await writeFile(join(cwd, path), flaw.mended);
    await promisify(execFile)("git", ["commit", "--all", "--message", `Fix: ${flaw.title}`], { cwd });
    await promisify(execFile)("git", ["push"], { cwd });
  }
  await answerFeedback(call, flaw ? "Fixed in the last push." : "I see nothing to change here.");
}

async function work({ sessionId, prompt: [block] }: acp.PromptRequest, client: acp.AgentContext): Promise<void> {
  const session = sessions.get(sessionId);
  const [, kind, pr] = /(Review|Fix) (\S+#\d+)/.exec(block?.type === "text" ? block.text : "") ?? [];
  if (!session || !pr) throw new Error("The prompt names no job.");

  const tools = await connectTools(session, pr);
  const call: CallOnPull = async (name, input) => {
    const update = { sessionUpdate: "tool_call", toolCallId: randomUUID(), title: name, status: "completed" } as const;
    await client.notify("session/update", { sessionId, update });
    return tools.call(name, input);
  };

  await (kind === "Review" ? review : fix)(call, session.cwd).finally(() => tools.close());
}

acp
  .agent({ name: "scripted" })
  .onRequest("initialize", () => ({ protocolVersion: acp.PROTOCOL_VERSION }))
  .onRequest("session/new", ({ params }) => {
    const sessionId = randomUUID();
    sessions.set(sessionId, params);
    return { sessionId };
  })
  .onRequest("session/prompt", async ({ params, client }) => {
    await work(params, client);
    return { stopReason: "end_turn" };
  })
  .onNotification("session/cancel", () => process.exit())
  .connect(acp.ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
