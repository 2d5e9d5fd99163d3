import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { AgentListing, RightsRequest, Scope } from "../../../worker/contract.ts";
import { TextField } from "../ui/index.ts";

type Rights = Pick<AgentListing, "scopes" | "repos">;

/** Each includes those before it. */
const SCOPES: { scope: Scope; meaning: string }[] = [
  { scope: "read", meaning: "See pull requests and hear of changes" },
  { scope: "write", meaning: "Monitor, review and reply in your name" },
  { scope: "merge", meaning: "Write, and merge through the gate" },
];

export function describeRights({ scopes, repos }: Rights): string {
  return `${scopes.join(", ")} · ${repos ? repos.join(", ") || "no repository that you can see" : "all repositories"}`;
}

/** Only a blank field means all repositories, so a stray comma is refused. One that was left as it was changes nothing. */
export function rightsIn(form: FormData, before?: Rights): RightsRequest {
  const ticked = form.getAll("scopes");
  const scopes = SCOPES.flatMap(({ scope }) => (scope === "read" || ticked.includes(scope) ? scope : []));

  const typed = String(form.get("repos")).trim();
  if (typed === (before?.repos?.join(", ") ?? "")) return { scopes };

  return { scopes, repos: typed === "" ? null : (typed.match(/[^\s,]+/g) ?? []) };
}

/** The ticks always show what the agent gets: one brings those above it, and takes those below it away. */
export function RightsFields({ scopes, repos }: Rights): VNode {
  const [ticked, setTicked] = useState(scopes.length);

  return (
    <>
      <fieldset class="field">
        <legend>Scopes</legend>
        {SCOPES.map(({ scope, meaning }, position) => (
          <label key={scope} class="choice">
            <input
              type="checkbox"
              name="scopes"
              value={scope}
              checked={position < ticked}
              disabled={position === 0}
              onChange={(event) => setTicked(event.currentTarget.checked ? position + 1 : position)}
            />
            <span>
              {scope} <span class="muted">· {meaning}</span>
            </span>
          </label>
        ))}
      </fieldset>

      <TextField
        label="Repositories"
        name="repos"
        defaultValue={repos?.join(", ")}
        placeholder="All of yours, or a list of owner/name"
        autoCapitalize="none"
      />
    </>
  );
}
