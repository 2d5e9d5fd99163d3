import type { VNode } from "preact";
import type { AgentListing } from "../../../worker/contract.ts";
import { api } from "../api.ts";
import { useResource } from "../resource.ts";
import { Action, Badge, Line, ListCard, Time } from "../ui/index.ts";
import { NewToken } from "./new-token.tsx";
import { describeRights, RightsFields, rightsIn } from "./rights.tsx";

export function ConnectedBadge({ connected }: { connected: boolean }): VNode | null {
  if (!connected) return null;

  return (
    <Badge tone="green" hint="It has a socket or a wait open">
      Connected
    </Badge>
  );
}

function Token({ listing }: { listing: AgentListing }): VNode {
  const { agent, name, connected, usedAt } = listing;
  const path = `/api/tokens/${encodeURIComponent(name)}`;

  const actions = (
    <div class="actions">
      <Action
        label="Edit"
        title={`Change what ${agent} may do`}
        confirm="Save"
        run={(form) => api(path, { method: "PATCH", body: rightsIn(form, listing) })}
      >
        <RightsFields {...listing} />
        <p class="muted">Its token stays the same. If it loses a scope or a repository, its monitors end.</p>
      </Action>
      <Action
        label="Revoke"
        title={`Revoke the token of ${agent}?`}
        confirm="Revoke token"
        look="danger"
        run={() => api(path, { method: "DELETE" })}
      >
        <p class="muted">Its calls, sockets and monitors end at once. This cannot be undone.</p>
      </Action>
    </div>
  );

  return (
    <Line icon="agent" tone="neutral" aside={actions}>
      <strong class="line-title">
        {agent}
        <ConnectedBadge connected={connected} />
      </strong>
      <span class="muted">
        {describeRights(listing)}
        {!connected && (usedAt ? [" · used ", <Time key="used" at={usedAt} />] : " · never used")}
      </span>
    </Line>
  );
}

export function MyAgents(): VNode {
  const { data, error } = useResource<{ agents: AgentListing[] }>("/api/tokens");
  const advice = `Create a token, or add ${location.origin}/mcp to an MCP host and sign in there.`;

  return (
    <ListCard
      title="Your agents"
      note={data && error}
      aside={<NewToken />}
      empty={data ? advice : (error ?? "Loading…")}
    >
      {data?.agents.map((listing) => (
        <Token key={listing.name} listing={listing} />
      ))}
    </ListCard>
  );
}
