import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ClientOffer } from "../../../worker/contract.ts";
import { type HostName, shellLine } from "../../cli/hosts/set-up.ts";
import { useResource } from "../resource.ts";
import { Snippet, Switch } from "../ui/index.ts";
import "./welcome.css";

type Host = HostName | "other";

const HOSTS: { value: Host; label: string }[] = [
  { value: "claude", label: "Claude Code" },
  { value: "codex", label: "Codex" },
  { value: "cursor", label: "Cursor" },
  { value: "pi", label: "Pi" },
  { value: "other", label: "Other" },
];

function lineFor(host: HostName, { install, withToken }: ClientOffer): string {
  const connect = ["pullwire", "connect", host, location.origin, ...(withToken ? ["--with-token"] : [])];

  return `${install} && ${shellLine(connect)}`;
}

/** The one line that installs the client, signs a coding agent in and sets it up. */
export function ConnectHost(): VNode {
  const { data: offer, error } = useResource<ClientOffer>("/api/client", { affectedBy: () => false });
  const [chosen, choose] = useState<Host>("claude");

  return (
    <div class="connect-host">
      <Switch<Host> label="Host" choices={HOSTS} value={chosen} onChange={choose} />
      {offer ? <Instruction host={chosen} offer={offer} /> : <p class="muted">{error ?? "Loading…"}</p>}
    </div>
  );
}

function Instruction({ host, offer }: { host: Host; offer: ClientOffer }): VNode {
  if (host !== "other") {
    const signIn = offer.withToken ? "It signs in with your GitHub token." : "It opens a page here for you to approve.";

    return (
      <>
        <Snippet label="the line" text={lineFor(host, offer)} />
        <p class="muted">Paste it into a terminal that has Node 22.19 or newer. {signIn}</p>
      </>
    );
  }

  return (
    <>
      <Snippet label="the address" text={`${location.origin}/mcp`} />
      <p class="muted">
        Add it to any MCP host, {offer.withToken ? "with a new token from the Agents page" : "and sign in there"}.
      </p>
    </>
  );
}
