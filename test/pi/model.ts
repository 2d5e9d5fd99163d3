import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { z } from "zod";
import { Journal } from "./journal.ts";

const Content = z.union([
  z.string(),
  z.array(z.object({ text: z.string() })).transform((parts) => parts.map((part) => part.text).join("\n")),
]);

const Completion = z.object({
  model: z.string(),
  reasoning_effort: z.string().optional(),
  messages: z.array(z.object({ role: z.string(), content: Content.nullish() })),
  tools: z.array(z.object({ function: z.looseObject({ name: z.string(), description: z.string() }) })).default([]),
});

/** One request to the model, and the ways to answer it. */
export class Turn {
  readonly request: z.infer<typeof Completion>;
  /** Settles when the answer is sent or Pi hangs up. */
  readonly closed: Promise<unknown>;
  readonly #response: ServerResponse;

  constructor(body: unknown, response: ServerResponse) {
    this.request = Completion.parse(body);
    this.closed = once(response, "close");
    this.#response = response;
  }

  get tools(): string[] {
    return this.request.tools.map((tool) => tool.function.name);
  }

  get last(): string {
    return this.request.messages.findLast(({ role }) => role === "user" || role === "tool")?.content ?? "";
  }

  /** All the text that the model is given, the system prompt included. */
  get context(): string {
    return this.request.messages.map((message) => message.content).join("\n");
  }

  say(content: string): void {
    this.#stream({ content }, "stop");
  }

  call(name: string, input: unknown): void {
    const call = { index: 0, id: randomUUID(), type: "function", function: { name, arguments: JSON.stringify(input) } };
    this.#stream({ tool_calls: [call] }, "tool_calls");
  }

  fail(message: string): void {
    this.#response.writeHead(400, { "content-type": "application/json" }).end(JSON.stringify({ error: { message } }));
  }

  #stream(delta: object, reason: string): void {
    const usage = { prompt_tokens: 100, completion_tokens: 10 };
    const chunk = { choices: [{ index: 0, delta, finish_reason: reason }], usage };
    this.#response.writeHead(200, { "content-type": "text/event-stream" });
    this.#response.end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
  }
}

/** The prompt that makes the scripted model call a tool. */
export const callPrompt = (tool: string, input: object = {}): string => `call ${tool} ${JSON.stringify(input)}`;

/** The prompt that leaves the agent busy until the test answers its turn, from `held`. */
export const HOLD_PROMPT = "hold";

/**
 * A model behind the OpenAI chat API, on loopback. It obeys `callPrompt` and says "Noted." to anything else.
 * A background reviewer's turns, known by its `git` tool, wait in `held` for the test to answer them.
 */
export class ScriptedModel {
  readonly turns = new Journal<Turn>();
  readonly held = new Journal<Turn>();
  readonly #server = createServer(async (request, response) => this.#answer(new Turn(await json(request), response)));

  /** Starts listening, and gives the base URL. */
  async listen(): Promise<string> {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${z.object({ port: z.number() }).parse(this.#server.address()).port}/v1`;
  }

  close(): void {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  #answer(turn: Turn): void {
    this.turns.add(turn);
    const [, tool, input] = /^call (\w+) (.*)$/s.exec(turn.last) ?? [];

    if (turn.tools.includes("git") || turn.last === HOLD_PROMPT) this.held.add(turn);
    else if (tool && input) turn.call(tool, JSON.parse(input));
    else turn.say("Noted.");
  }
}
