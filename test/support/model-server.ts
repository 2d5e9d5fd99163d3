import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished, vi } from "vitest";
import { z } from "zod";

interface Tool {
  name: string;
  namespace?: string;
}

type Answer = { text: string } | { tool: Tool; input: object };

/** One vendor's API: where it is, and the server-sent events of an answer. */
interface Api {
  path: RegExp;
  events(answer: Answer, id: string): object[];
}

const anthropic: Api = {
  path: /\/messages(\?|$)/,
  events: (answer, id) => {
    const [content_block, delta] =
      "text" in answer
        ? [
            { type: "text", text: "" },
            { type: "text_delta", text: answer.text },
          ]
        : [
            { type: "tool_use", id, name: answer.tool.name, input: {} },
            { type: "input_json_delta", partial_json: JSON.stringify(answer.input) },
          ];
    const usage = { input_tokens: 100, output_tokens: 10 };
    const message = { id, type: "message", role: "assistant", model: "claude-sonnet-4-5", content: [], usage };

    return [
      { type: "message_start", message },
      { type: "content_block_start", index: 0, content_block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: "text" in answer ? "end_turn" : "tool_use" }, usage },
      { type: "message_stop" },
    ];
  },
};

const responses: Api = {
  path: /\/responses$/,
  events: (answer, id) => {
    const item =
      "text" in answer
        ? { type: "message", id, role: "assistant", content: [{ type: "output_text", text: answer.text }] }
        : { type: "function_call", call_id: id, ...answer.tool, arguments: JSON.stringify(answer.input) };

    return [
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", item },
      {
        type: "response.completed",
        response: { id, usage: { input_tokens: 100, output_tokens: 10, total_tokens: 110 } },
      },
    ];
  },
};

const chat: Api = {
  path: /\/chat\/completions$/,
  events: (answer, id) => {
    const call = "tool" in answer && { name: answer.tool.name, arguments: JSON.stringify(answer.input) };
    const delta =
      "text" in answer
        ? { content: answer.text }
        : { tool_calls: [{ index: 0, id, type: "function", function: call }] };
    const usage = { prompt_tokens: 100, completion_tokens: 10 };

    return [{ choices: [{ index: 0, delta, finish_reason: call ? "tool_calls" : "stop" }], usage }];
  },
};

const gemini: Api = {
  path: /:streamGenerateContent/,
  events: (answer) => {
    const part = "text" in answer ? answer : { functionCall: { name: answer.tool.name, args: answer.input } };
    const usageMetadata = { promptTokenCount: 100, candidatesTokenCount: 10, totalTokenCount: 110 };

    return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }], usageMetadata }];
  },
};

const Named = z.object({ name: z.string() });
const Offered = z.union([
  z
    .object({ name: z.string(), tools: z.array(Named) })
    .transform(({ name, tools }) => tools.map((tool) => ({ ...tool, namespace: name }))),
  z.object({ functionDeclarations: z.array(Named) }).transform((group) => group.functionDeclarations),
  z.object({ function: Named }).transform((tool) => [tool.function]),
  Named.transform((tool) => [tool]),
  z.unknown().transform(() => []),
]);
const Body = z.object({ tools: z.array(Offered).default([]) });

/** One request to the model. */
export class ModelRequest {
  /** As JSON, with the whole conversation. */
  readonly body: string;
  readonly tools: Tool[];
  readonly #api: Api;
  readonly #response: ServerResponse;

  constructor(api: Api, body: string, response: ServerResponse) {
    this.body = body;
    this.tools = Body.parse(JSON.parse(body)).tools.flat();
    this.#api = api;
    this.#response = response;
  }

  say(text: string): void {
    this.#send({ text });
  }

  /** Calls the tool whose name ends so, since each agent has its own prefix for an MCP server's. */
  call(name: string, input: object): void {
    const tool = this.tools.find((each) => each.name === name) ?? this.tools.find((each) => each.name.endsWith(name));
    if (!tool) throw new Error(`The model has no ${name}, but ${this.tools.map((each) => each.name).join(", ")}.`);

    this.#send({ tool, input });
  }

  #send(answer: Answer): void {
    const events = this.#api.events(answer, `id_${randomUUID().slice(0, 8)}`);
    const lines = events.map(
      (event) => `${"type" in event ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`,
    );

    this.#response.writeHead(200, { "content-type": "text/event-stream" }).end(lines.join(""));
  }
}

/**
 * A model on loopback, behind the APIs of Anthropic, OpenAI and Google, whose every answer the test gives. It lasts for
 * one test. As a proxy it refuses everything, which keeps an agent from reaching anything else.
 */
export class ModelServer {
  readonly #unanswered: ModelRequest[] = [];
  readonly #server = createServer((request, response) => void this.#receive(request, response));

  static async start(): Promise<ModelServer> {
    const model = new ModelServer();
    await once(model.#server.listen(0, "127.0.0.1"), "listening");

    onTestFinished(() => model.#server.close().closeAllConnections());
    return model;
  }

  get url(): string {
    return `http://127.0.0.1:${z.object({ port: z.number() }).parse(this.#server.address()).port}`;
  }

  next(): Promise<ModelRequest> {
    return vi.waitUntil(() => this.#unanswered.shift(), { timeout: 120_000, interval: 10 });
  }

  async #receive(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const api = [anthropic, responses, chat, gemini].find(({ path }) => path.test(String(incoming.url)));
    const body = await text(incoming).catch(() => "");
    if (!api || !body) return void response.writeHead(404).end();

    // A request without tools is for something on the side, such as the conversation's title.
    const request = new ModelRequest(api, body, response);
    if (request.tools.length === 0) request.say("A job");
    else this.#unanswered.push(request);
  }
}
