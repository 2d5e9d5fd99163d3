import type { Agent } from "../../test/support/agent.ts";

/** One thing that a model reads. A `wake` starts a turn, and a `call` is answered within one. */
export interface Reading {
  kind: "wake" | "call";
  who: string;
  /** The part of the pull request's life in which it came. */
  stage: string;
  tool?: string;
  text: string;
}

export class Transcript {
  readonly readings: Reading[] = [];
  stage = "";
}

export interface Cost {
  wakes: number;
  calls: number;
  bytes: number;
}

export function costOf(readings: Reading[]): Cost {
  const wakes = readings.filter(({ kind }) => kind === "wake").length;
  const bytes = readings.reduce((sum, { text }) => sum + Buffer.byteLength(text), 0);

  return { wakes, calls: readings.length - wakes, bytes };
}

/** Stands for a model on a host that delivers events as messages, as Pi does. All that it reads is noted. */
export class Model {
  readonly #agent: Agent;
  readonly #who: string;
  readonly #transcript: Transcript;
  readonly #pull: object;

  constructor(agent: Agent, who: string, transcript: Transcript, pull: object) {
    this.#agent = agent;
    this.#who = who;
    this.#transcript = transcript;
    this.#pull = pull;
  }

  async call<Result>(tool: string, input: Record<string, unknown> = {}): Promise<Result> {
    const { content, isError } = await this.#agent.client.callTool({
      name: tool,
      arguments: { ...this.#pull, ...input },
    });
    const text = content.map((block) => (block.type === "text" ? block.text : "")).join("");
    if (isError) throw new Error(`${tool}: ${text}`);

    this.#note({ kind: "call", tool: [tool, input.action].filter(Boolean).join(" "), text });
    return JSON.parse(text);
  }

  /** The events that have come since its last turn, as the one message that starts the next. */
  async wake(): Promise<string | undefined> {
    const text = (await this.#agent.drain()).map((event) => event.text).join("\n\n");
    if (text) this.#note({ kind: "wake", text });

    return text || undefined;
  }

  #note(reading: Omit<Reading, "who" | "stage">): void {
    this.#transcript.readings.push({ ...reading, who: this.#who, stage: this.#transcript.stage });
  }
}
