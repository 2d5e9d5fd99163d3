import { execFile, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import { promisify } from "node:util";
import * as acp from "@agentclientprotocol/sdk/unstable";
import { onTestFinished, vi } from "vitest";
import { z } from "zod";
import { shellLine } from "../../client/cli/hosts/set-up.ts";
import { connectTools } from "../../sandbox/demo/acp-tools.ts";

const Started = z.object({ pid: z.number(), cwd: z.string(), env: z.record(z.string(), z.string()) });

const OPTIONS: acp.PermissionOption[] = (["allow_always", "allow_once", "reject_once"] as const).map((kind) => ({
  kind,
  name: kind,
  optionId: kind,
}));

interface Session extends acp.NewSessionRequest {
  sessionId: string;
  /** The request that opened it. */
  by: string;
  modeId?: string;
}

/** One prompt, and what an agent can do until it ends its turn. */
export class Turn {
  readonly process: z.infer<typeof Started>;
  readonly session: Session;
  readonly prompt: string;
  readonly ended = Promise.withResolvers<acp.PromptResponse>();
  isCancelled = false;
  readonly #client: acp.AgentContext;

  constructor(process: z.infer<typeof Started>, session: Session, prompt: string, client: acp.AgentContext) {
    this.process = process;
    this.session = session;
    this.prompt = prompt;
    this.#client = client;
  }

  get isRunning(): boolean {
    const { stdout } = spawnSync("ps", ["-o", "stat=", "-p", String(this.process.pid)], { encoding: "utf8" });
    return /^\s*[^Z\s]/.test(stdout);
  }

  /** Runs a command as the agent's shell would, and gives its output. */
  async shell(command: string): Promise<string> {
    const options = { cwd: this.session.cwd, env: this.process.env };
    return (await promisify(execFile)("/bin/sh", ["-c", command], options)).stdout.trim();
  }

  /** Reviews through the session's MCP server. */
  async approve(): Promise<void> {
    const tools = await connectTools(this.session, String(/\S+#\d+/.exec(this.prompt)));
    const { headSha } = await tools.call<{ headSha: string }>("review_claim", {});

    await tools.call("review_complete", { reviewedSha: headSha, event: "approve", summary: "It holds." });
    await tools.close();
  }

  /** Gives the kind of the option that was chosen. */
  async ask(call: Partial<acp.ToolCallUpdate>): Promise<string> {
    const request = { sessionId: this.session.sessionId, toolCall: { toolCallId: randomUUID(), ...call } };
    const { outcome } = await this.#client.request("session/request_permission", { ...request, options: OPTIONS });
    return outcome.outcome === "selected" ? outcome.optionId : outcome.outcome;
  }

  tell(update: acp.SessionUpdate): Promise<void> {
    return this.#client.notify("session/update", { sessionId: this.session.sessionId, update });
  }

  end(response: Partial<acp.PromptResponse> = {}): void {
    this.ended.resolve({ stopReason: "end_turn", ...response });
  }
}

interface Traits {
  capabilities?: acp.AgentCapabilities;
  modes?: acp.SessionModeState;
  /** It ignores a cancellation, the end of its input and SIGTERM. */
  stubborn?: boolean;
}

/** An ACP agent whose processes are real, and whose every step the test takes. It lasts for one test. */
export class ControlledAgent {
  readonly traits: Traits;
  /** Thrown by the next request for a session. */
  refusal: acp.RequestError | undefined;
  readonly #unseen: Turn[] = [];
  readonly #server = createServer({ allowHalfOpen: false }, (socket) => void this.#serve(socket));

  private constructor(traits: Traits) {
    this.traits = traits;
  }

  static async create(traits: Traits = {}): Promise<ControlledAgent> {
    const agent = new ControlledAgent(traits);
    await once(agent.#server.listen(0, "127.0.0.1"), "listening");

    onTestFinished(() => void agent.#server.close());
    return agent;
  }

  get command(): string {
    const { port } = z.object({ port: z.number() }).parse(this.#server.address());
    const relay = [process.execPath, join(import.meta.dirname, "relay.js"), String(port)];
    return shellLine(this.traits.stubborn ? [...relay, "stubborn"] : relay);
  }

  /** How many prompts have come that `next` has not given. */
  get waiting(): number {
    return this.#unseen.length;
  }

  next(): Promise<Turn> {
    return vi.waitUntil(() => this.#unseen.shift(), { timeout: 25_000, interval: 10 });
  }

  async #serve(socket: Socket): Promise<void> {
    socket.on("error", () => undefined);
    const { capabilities, modes, stubborn } = this.traits;
    let session: Session | undefined;
    let turn: Turn | undefined;

    const open = (params: acp.ResumeSessionRequest, by: string): acp.NewSessionResponse => {
      const { refusal } = this;
      this.refusal = undefined;
      if (refusal) throw refusal;

      session = { mcpServers: [], ...params, by };
      return { sessionId: params.sessionId, modes };
    };

    const started = Started.parse(JSON.parse(await firstLine(socket)));
    acp
      .agent()
      .onRequest("initialize", () => ({ protocolVersion: acp.PROTOCOL_VERSION, agentCapabilities: capabilities }))
      .onRequest("session/new", ({ params, method }) => open({ ...params, sessionId: randomUUID() }, method))
      .onRequest("session/load", ({ params, method }) => open(params, method))
      .onRequest("session/resume", ({ params, method }) => open(params, method))
      .onRequest("session/set_mode", ({ params }) => {
        if (session) session.modeId = params.modeId;
      })
      .onRequest("session/prompt", ({ params, client }) => {
        if (!session) throw acp.RequestError.invalidParams();

        const prompt = params.prompt.map((block) => (block.type === "text" ? block.text : "")).join("");
        turn = new Turn(started, session, prompt, client);
        this.#unseen.push(turn);
        return turn.ended.promise;
      })
      .onNotification("session/cancel", () => {
        if (turn) turn.isCancelled = true;
        if (!stubborn) turn?.end({ stopReason: "cancelled" });
      })
      .connect(acp.ndJsonStream(Writable.toWeb(socket), Readable.toWeb(socket)));
  }
}

/** Leaves what follows it in the socket. */
async function firstLine(socket: Socket): Promise<string> {
  let bytes = Buffer.alloc(0);

  while (!bytes.includes("\n")) {
    await once(socket, "readable");
    bytes = Buffer.concat([bytes, socket.read() ?? Buffer.alloc(0)]);
  }

  const end = bytes.indexOf("\n");
  socket.unshift(bytes.subarray(end + 1));
  return bytes.subarray(0, end).toString();
}
