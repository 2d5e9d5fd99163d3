import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import type { Me } from "../../../worker/contract.ts";
import { readCheckout } from "../../local/checkout.ts";
import { messageOf } from "../../local/errors.ts";
import { textResult } from "../extension-api.ts";
import { initially } from "../host.ts";
import type { Services } from "./client.ts";
import type { Connector } from "./connector.ts";
import type { Toolsets } from "./toolsets.ts";

export interface Context {
  server?: string;
  login?: string;
  agent?: string;
  scopes?: string[];
  repository?: string;
  monitors?: string[];
  duty?: boolean;
  toolsets?: string[];
  /** What is missing, each with its fix. */
  problems: string[];
}

export function registerContextTool({ pi, toolsets }: Services, connector: Connector): void {
  pi.registerTool({
    name: "pullwire_context",
    label: "Pullwire context",
    description:
      "Pullwire's server, login and repository, this conversation's monitors, and what is missing with its fix. " +
      "Call it when a Pullwire tool such as pr_monitor is absent or cannot connect.",
    annotations: { readOnlyHint: true },
    parameters: Type.Object({}),
    ...initially(true),

    async execute(_id, _input, _signal, _onUpdate, ctx) {
      return textResult(JSON.stringify(await readContext(connector, toolsets, ctx), null, 2));
    },
  });
}

/** Says as much as can be learned. It also picks up a login that was made elsewhere, or a server that is back. */
export async function readContext(connector: Connector, toolsets: Toolsets, ctx: ExtensionContext): Promise<Context> {
  const problems: string[] = [];
  const noting =
    (advice: string) =>
    (error: unknown): undefined => {
      problems.push(`${messageOf(error)} ${advice}`.trim());
    };

  const client = await connector.client(ctx).catch(noting("In Pi, the user can also run /pullwire login."));
  if (!client) return { problems };

  const { connection } = client.toolbox;
  const server = connection.settings.url;
  const identity = await connection.api<Me>("/api/me").catch(noting(""));
  if (!identity) return { server, problems };

  await client.reconnectNow();
  const checkout = await readCheckout(ctx.cwd, identity.github).catch(noting("Pass repo and pr in each call."));
  await client.toolbox.project().catch(noting(""));

  const { login, agent, scopes } = identity;
  const { monitors, onDuty: duty } = client.subscriptions;
  const repository = checkout?.repo;
  return { server, login, agent, scopes, repository, monitors, duty, toolsets: toolsets.active, problems };
}

export function describeContext({ problems, ...facts }: Context): string {
  const rows = Object.entries(facts).flatMap(([name, value]) =>
    value === undefined ? [] : [`${name.padEnd(12)}${describeValue(value)}`],
  );
  return [...rows, ...problems].join("\n");
}

function describeValue(value: string | string[] | boolean): string {
  if (typeof value === "boolean") return value ? "on" : "off";
  return [value].flat().join(", ") || "none";
}
