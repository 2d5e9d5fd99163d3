import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { IssuedToken } from "../../../worker/contract.ts";
import { bridged, remoteSetUp, type Step, shellLine } from "../../cli/hosts/set-up.ts";
import { api } from "../api.ts";
import { Action, Button, Dialog, Snippet, Switch, TextField } from "../ui/index.ts";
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
        <TextField
          label="Agent name"
          name="name"
          placeholder="claude"
          required
          autoComplete="off"
          autoCapitalize="none"
        />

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
  const hosts = Object.keys(steps).map((host) => ({ value: host, label: host }));

  return (
    <Dialog title={`Connect ${issued.agent}`} onClose={onClose}>
      <p class="muted">{describeRights(issued)}</p>
      <div class="field">
        <span>Its token, which is shown only now</span>
        <Snippet label="the token" text={issued.token} />
      </div>

      <Switch label="Host" choices={hosts} value={chosen} onChange={choose} />

      {steps[chosen]?.map(({ say, text }, position) => (
        <div key={say} class="field">
          <span>{say}</span>
          <Snippet label={`step ${position + 1}`} text={text} />
        </div>
      ))}

      <footer>
        <Button label="Done" look="primary" onClick={onClose} />
      </footer>
    </Dialog>
  );
}
