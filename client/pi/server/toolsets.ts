import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import { type CallOptions, type Input, type Tool, toolsetOf } from "../../local/connection.ts";
import { setActive, textResult } from "../extension-api.ts";
import { initially } from "../host.ts";

const ACTIVE_AT_START = ["monitor", "review", "merge"];

const NO_POLLING =
  "Pullwire's reports, review events, watches and people's notes arrive here as messages when you are idle. " +
  "To wait for one, end your turn; do not poll with pr_wait.";

export type Caller = (tool: Tool, input: Input, ctx: ExtensionContext, options: CallOptions) => Promise<string>;

/** The server's tools as Pi's own. Those outside the first toolsets stay out of the prompt until asked for. */
export class Toolsets {
  readonly #pi: ExtensionAPI;
  #byName = new Map<string, Tool[]>();

  constructor(pi: ExtensionAPI) {
    this.#pi = pi;
    this.#registerLoader();
  }

  get active(): string[] {
    const active = this.#pi.getActiveTools();
    return [...this.#byName]
      .filter(([, tools]) => tools.some(({ name }) => active.includes(name)))
      .map(([name]) => name);
  }

  register(tools: Tool[], call: Caller): void {
    for (const tool of tools) {
      // The server refuses an unknown key too, and unlike Pi it names the nearest valid one.
      const schema = { ...tool.inputSchema, additionalProperties: undefined, $schema: undefined };

      this.#pi.registerTool({
        name: tool.name,
        label: tool.name,
        description: tool.description ?? "",
        annotations: tool.annotations,
        promptGuidelines: tool.name === "pr_wait" ? [NO_POLLING] : [],
        parameters: Type.Unsafe<Input>(schema),
        ...initially(ACTIVE_AT_START.includes(toolsetOf(tool))),

        async execute(_id, input, signal, onUpdate, ctx) {
          const onProgress: CallOptions["onProgress"] = ({ message }) => message && onUpdate?.(textResult(message));
          return textResult(await call(tool, input, ctx, { signal, onProgress }));
        },
      });
    }

    this.#byName = Map.groupBy(tools, toolsetOf);
    this.#registerLoader();
  }

  #registerLoader(): void {
    const further = [...this.#byName.keys()].filter((name) => !ACTIVE_AT_START.includes(name));
    const menu = further.map((name) => `${name} (${this.#toolsOf(name).join(", ")})`).join("; ");

    this.#pi.registerTool({
      name: "pullwire_tools",
      label: "Pullwire tools",
      description: `Activate further Pullwire toolsets${menu && `: ${menu}`}.`,
      parameters: Type.Object(
        { toolsets: Type.Array(Type.String(), { minItems: 1 }) },
        { additionalProperties: false },
      ),
      ...initially(true),

      execute: async (_id, { toolsets }) => {
        const names = toolsets.flatMap((name) => this.#toolsOf(name.trim().toLowerCase()));
        setActive(this.#pi, names, true);
        return textResult(`Now active: ${names.join(", ")}.`);
      },
    });
  }

  #toolsOf(toolset: string): string[] {
    const tools = this.#byName.get(toolset);
    if (tools) return tools.map(({ name }) => name);

    if (this.#byName.size === 0) throw new Error("Pullwire is not connected. Call pullwire_context to learn why.");
    throw new Error(`There is no toolset "${toolset}". There are: ${[...this.#byName.keys()].join(", ")}.`);
  }
}
