import type { VNode } from "preact";
import type { AgentListing } from "../../../worker/contract.ts";
import { useResource } from "../resource.ts";
import { Warning } from "../ui/status.tsx";

/** Offers the viewer's agents that may write to the repository, the connected ones first. */
export function OwnAgentField({ repo }: { repo: string }): VNode {
  const { data, error } = useResource<{ agents: AgentListing[] }>("/api/tokens", { affectedBy: () => false });
  const able = (data?.agents ?? [])
    .filter(({ scopes, repos }) => scopes.includes("write") && (repos?.includes(repo) ?? true))
    .sort((left, right) => Number(right.connected) - Number(left.connected));

  return (
    <>
      <label class="field">
        <span>One of your agents</span>
        <select class="input" name="to" required>
          {able.map(({ agent, name, connected }) => (
            <option key={name} value={name}>
              {agent} ({connected ? "connected" : "not connected"})
            </option>
          ))}
        </select>
      </label>
      {error && <Warning>{error}</Warning>}
      {data && able.length === 0 && <Warning>None of your agents may write here. Connect one under Agents.</Warning>}
    </>
  );
}
