import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { IssuedToken } from "../../../worker/contract.ts";
import { bridged, remoteSetUp, type Step, shellLine } from "../../cli/hosts/set-up.ts";
import { api } from "../api.ts";
import { Action, Dialog } from "../ui/dialog.tsx";
import { Snippet } from "../ui/snippet.tsx";
import { describeRights, RightsFields, rightsIn } from "./rights.tsx";

export function NewToken(): VNode {
  const [issued, setIssued] = useState<IssuedToken>();

  async function create(form: FormData): Promise<void> {
    const body = { name: form.get("name"), ...rightsIn(form) };

    setIssued(await api<IssuedToken>("/api/tokens", { body }));
  }

  return (
    <>
      <Action label="New token" title="Create a token for an agent" confirm="Create token" look="primary" run={create}>
        <label class="field">
          <span>Agent name</span>
          <input class="input" name="name" placeholder="claude" required autoComplete="off" autoCapitalize="none" />
        </label>

        <RightsFields scopes={["read", "write"]} />
      </Action>

      {issued && <SetUpDialog issued={issued} onClose={() => setIssued(undefined)} />}
    </>
  );
}

const REMOTE = "Remote";

function stepsByHost(token: string): Record<string, Step[]> {
  const env = { PULLWIRE_URL: location.origin, PULLWIRE_TOKEN: token };
  const bridge = { command: "pullwire", args: ["mcp"], env };
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);

  return {
    [REMOTE]: remoteSetUp(location.origin, token),
    ...Object.fromEntries(Object.values(bridged).map(({ title, setUp }) => [title, setUp(bridge)])),
    Pi: [{ say: "With Pullwire's extension installed, start it like this:", text: shellLine([...variables, "pi"]) }],
  };
}

function SetUpDialog({ issued, onClose }: { issued: IssuedToken; onClose(): void }): VNode {
  const [chosen, choose] = useState(REMOTE);
  const steps = stepsByHost(issued.token);

  return (
    <Dialog title={`Connect ${issued.agent}`} onClose={onClose}>
      <p class="muted">{describeRights(issued)}</p>
      <div class="field">
        <span>Its token, which is shown only now</span>
        <Snippet label="the token" text={issued.token} />
      </div>

      <div class="segments hosts">
        {Object.keys(steps).map((host) => (
          <button key={host} type="button" aria-pressed={host === chosen} onClick={() => choose(host)}>
            {host}
          </button>
        ))}
      </div>

      {steps[chosen]?.map(({ say, text }, position) => (
        <div key={say} class="field">
          <span>{say}</span>
          <Snippet label={`step ${position + 1}`} text={text} />
        </div>
      ))}

      <footer>
        <button type="button" class="button primary" onClick={onClose}>
          Done
        </button>
      </footer>
    </Dialog>
  );
}
