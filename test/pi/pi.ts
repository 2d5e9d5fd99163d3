import { type ChildProcessWithoutNullStreams, type SpawnOptionsWithoutStdio, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { stripVTControlCharacters } from "node:util";
import type { JsonAgentSessionEvent, RpcExtensionUIRequest, RpcResponse } from "@earendil-works/pi-coding-agent";
import { z } from "zod";
import { Journal } from "./journal.ts";
import { callPrompt } from "./model.ts";

type Output = JsonAgentSessionEvent | RpcExtensionUIRequest | RpcResponse | { type: "extension_error"; error: string };

export interface ToolOutcome {
  text: string;
  isError: boolean;
  /** From Pi's start of the call to its end, as seen from outside. */
  ms: number;
}

export interface Dialog {
  title: string;
  options: string[];
  /** Picks the option that matches, types the text, or with no argument dismisses the dialog. */
  answer(choice?: RegExp | string): void;
}

/** The real Pi in RPC mode. Start one with `PiHome`. */
export class Pi {
  /** What extensions added to the conversation. */
  readonly messages = new Journal<{ text: string }>();
  /** What extensions told the person. */
  readonly notices = new Journal<{ text: string }>();
  readonly dialogs = new Journal<Dialog>();
  /** What extensions threw, and what Pi wrote to stderr. */
  readonly errors: string[] = [];
  /** Pullwire's part of the status line. */
  status: string | undefined;

  readonly #responses = new Journal<RpcResponse>();
  readonly #outcomes = new Journal<ToolOutcome>();
  readonly #settled = new Journal<object>();
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #exited: Promise<void>;
  #callStartedAt = 0;

  constructor(args: string[], options: SpawnOptionsWithoutStdio) {
    this.#child = spawn(process.execPath, args, options);
    this.#child.stderr.on("data", (chunk) => this.errors.push(String(chunk)));

    // Not readline: that also splits at U+2028, which JSON leaves unescaped.
    let partial = "";
    this.#child.stdout.setEncoding("utf8").on("data", (chunk) => {
      const lines = (partial + chunk).split("\n");
      partial = lines.pop() ?? "";
      for (const line of lines) this.#receive(JSON.parse(line));
    });

    this.#exited = once(this.#child, "close").then(() => {
      for (const journal of [this.#responses, this.#outcomes, this.#settled, this.messages, this.notices]) {
        journal.end(`Pi has exited. ${this.errors.join("")}`);
      }
    });
  }

  /** Sends one of Pi's RPC commands, and gives its data. */
  async request(type: string, fields: object = {}): Promise<unknown> {
    const id = randomUUID();
    this.#send({ id, type, ...fields });

    const response = await this.#responses.take((candidate) => candidate.id === id);
    if (!response.success) throw new Error(response.error);
    return "data" in response ? response.data : undefined;
  }

  /** Types a prompt or a slash command. It does not wait for the model. */
  async type(message: string): Promise<void> {
    await this.request("prompt", { message, streamingBehavior: "followUp" });
  }

  /** Has the model call a tool, and gives the result once the agent is idle again. */
  async call(tool: string, input: object = {}): Promise<ToolOutcome> {
    const earlier = new Set(this.#outcomes.all);
    await this.type(callPrompt(tool, input));
    const outcome = await this.#outcomes.take((candidate) => !earlier.has(candidate));

    await this.#settled.take((after) => after === outcome);
    return outcome;
  }

  /** The file of this conversation, for `--session` or `switch_session`. */
  async sessionFile(): Promise<string> {
    return z.object({ sessionFile: z.string() }).parse(await this.request("get_state")).sessionFile;
  }

  async message(pattern: RegExp): Promise<string> {
    return (await this.messages.take(({ text }) => pattern.test(text))).text;
  }

  /** The messages so far that match. */
  heard(pattern: RegExp): string[] {
    return this.messages.all.map(({ text }) => text).filter((text) => pattern.test(text));
  }

  async notice(pattern: RegExp): Promise<string> {
    return (await this.notices.take(({ text }) => pattern.test(text))).text;
  }

  /** Quits in an orderly way, or with a signal. */
  async stop(signal?: NodeJS.Signals): Promise<void> {
    if (signal) this.#child.kill(signal);
    else this.#child.stdin.end();
    await this.#exited;
  }

  #send(record: object): void {
    this.#child.stdin.write(`${JSON.stringify(record)}\n`);
  }

  #receive(output: Output): void {
    switch (output.type) {
      case "response":
        this.#responses.add(output);
        break;
      case "tool_execution_start":
        this.#callStartedAt = performance.now();
        break;
      case "tool_execution_end":
        this.#outcomes.add({
          text: output.result.content[0]?.text ?? "",
          isError: output.isError,
          ms: performance.now() - this.#callStartedAt,
        });
        break;
      case "agent_settled":
        this.#settled.add(this.#outcomes.all.at(-1) ?? output);
        break;
      case "extension_ui_request":
        this.#show(output);
        break;
      case "extension_error":
        this.errors.push(output.error);
        break;
      case "message_end":
        if (output.message.role === "custom") this.messages.add({ text: String(output.message.content) });
    }
  }

  #show(request: RpcExtensionUIRequest): void {
    if (request.method === "notify") this.notices.add({ text: request.message });
    if (request.method === "setStatus")
      this.status = request.statusText && stripVTControlCharacters(request.statusText);
    if (request.method !== "select" && request.method !== "input") return;

    const options = request.method === "select" ? request.options : [];
    const answer = (choice?: RegExp | string): void => {
      const value = choice instanceof RegExp ? options.find((option) => choice.test(option)) : choice;
      this.#send({ type: "extension_ui_response", id: request.id, ...(choice ? { value } : { cancelled: true }) });
    };
    this.dialogs.add({ title: request.title, options, answer });
  }
}
