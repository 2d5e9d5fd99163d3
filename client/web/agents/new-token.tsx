import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { IssuedToken, Scope } from "../../../worker/contract.ts";
import { api } from "../api.ts";
import { Action } from "../ui/dialog.tsx";
import { SetUpDialog } from "./set-up.tsx";

const SCOPES: Record<Scope, string> = {
  read: "See pull requests and hear of changes",
  write: "Monitor, review and reply in your name",
  merge: "Merge through the gate",
};

export function NewToken(): VNode {
  const [issued, setIssued] = useState<IssuedToken>();

  async function create(form: FormData): Promise<void> {
    const repos = String(form.get("repos")).match(/[^\s,]+/g) ?? undefined;
    const body = { name: form.get("name"), scopes: form.getAll("scopes"), repos };

    setIssued(await api<IssuedToken>("/api/tokens", { body }));
  }

  return (
    <>
      <Action label="New token" title="Create a token for an agent" confirm="Create token" look="primary" run={create}>
        <label class="field">
          <span>Agent name</span>
          <input class="input" name="name" placeholder="claude" required autoComplete="off" autoCapitalize="none" />
        </label>

        <fieldset class="field">
          <legend>Scopes</legend>
          {Object.entries(SCOPES).map(([scope, meaning]) => (
            <label key={scope} class="choice">
              <input type="checkbox" name="scopes" value={scope} defaultChecked={scope !== "merge"} />
              <span>
                {scope} <span class="muted">· {meaning}</span>
              </span>
            </label>
          ))}
        </fieldset>

        <label class="field">
          <span>Repositories</span>
          <input class="input" name="repos" placeholder="All of yours, or a list of owner/name" autoCapitalize="none" />
        </label>
      </Action>

      {issued && <SetUpDialog issued={issued} onClose={() => setIssued(undefined)} />}
    </>
  );
}
