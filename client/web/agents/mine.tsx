import type { VNode } from "preact";
import type { AgentListing } from "../../../worker/contract.ts";
import { api } from "../api.ts";
import { useResource } from "../resource.ts";
import { Card, Line, Lines } from "../ui/card.tsx";
import { Action } from "../ui/dialog.tsx";
import { Time } from "../ui/time.tsx";
import { NewToken } from "./new-token.tsx";

export function ConnectedBadge({ connected }: { connected: boolean }): VNode | null {
  if (!connected) return null;

  return (
    <span class="badge" data-tone="green" title="It has a socket or a wait open">
      Connected
    </span>
  );
}

function Token({ listing }: { listing: AgentListing }): VNode {
  const { agent, name, scopes, repos, connected, usedAt } = listing;

  const revoke = (
    <Action
      label="Revoke"
      title={`Revoke the token of ${agent}?`}
      confirm="Revoke token"
      look="danger"
      run={() => api(`/api/tokens/${encodeURIComponent(name)}`, { method: "DELETE" })}
    >
      <p class="muted">Its calls, sockets and monitors end at once. This cannot be undone.</p>
    </Action>
  );

  return (
    <Line icon="agent" tone="neutral" aside={revoke}>
      <strong class="token-name">
        {agent}
        <ConnectedBadge connected={connected} />
      </strong>
      <span class="muted">
        {scopes.join(", ")} · {repos?.join(", ") ?? "all repositories"}
        {!connected && (usedAt ? [" · used ", <Time key="used" at={usedAt} />] : " · never used")}
      </span>
    </Line>
  );
}

export function MyAgents(): VNode {
  const { data, error } = useResource<{ agents: AgentListing[] }>("/api/tokens");

  return (
    <Card title="Your agents" note={error} aside={<NewToken />}>
      {data && (
        <Lines empty={`Create a token, or add ${location.origin}/mcp to an MCP host and sign in there.`}>
          {data.agents.map((listing) => (
            <Token key={listing.name} listing={listing} />
          ))}
        </Lines>
      )}
    </Card>
  );
}
