import type { VNode } from "preact";
import type { Assignment, Assignments } from "../../../worker/contract.ts";
import { useResource } from "../resource.ts";
import { Page, Sheet } from "../shell/page.tsx";
import { Who } from "../ui/avatar.tsx";
import { Card } from "../ui/card.tsx";
import { Icon, type IconName, type Tone } from "../ui/icon.tsx";
import { Lines } from "../ui/line.tsx";
import { PullLink } from "../ui/pull-link.tsx";
import { withQuery } from "../url.ts";
import { MyAgents } from "./mine.tsx";
import { Presence } from "./presence.tsx";
import "./agents.css";

const HOLDINGS_SHOWN = 6;

/** In the order in which an agent's holdings are listed. */
const KINDS: { kind: Assignment["kind"]; label: string; icon: IconName; tone: Tone }[] = [
  { kind: "claim", label: "Reviewing", icon: "review", tone: "accent" },
  { kind: "request", label: "Asked", icon: "pending", tone: "neutral" },
  { kind: "monitor", label: "Monitoring", icon: "eye", tone: "neutral" },
];

interface AgentProps {
  agent: string;
  holdings: Assignment[];
  connected: boolean;
}

function AgentAtWork({ agent, holdings, connected }: AgentProps): VNode {
  const ordered = KINDS.flatMap((look) => holdings.flatMap((held) => (held.kind === look.kind ? { held, look } : [])));
  const onBoard = withQuery("/", { agent });

  return (
    <li class="at-work">
      <a href={onBoard} data-row>
        <Who name={agent} />
        <Presence connected={connected} />
      </a>
      <ul class="holdings">
        {ordered.slice(0, HOLDINGS_SHOWN).map(({ held, look }) => (
          <li key={`${held.kind} ${held.repo}#${held.number}`}>
            <Icon name={look.icon} tone={look.tone} label={look.label} />
            <PullLink pull={held} />
            <span class="muted" aria-hidden="true">
              {look.label}
            </span>
          </li>
        ))}
        {ordered.length === 0 && <li class="muted">Idle</li>}
        {ordered.length > HOLDINGS_SHOWN && (
          <li>
            <a class="link" href={onBoard}>
              {ordered.length - HOLDINGS_SHOWN} more
            </a>
          </li>
        )}
      </ul>
    </li>
  );
}

function Team({ holdings, connected }: Assignments): VNode {
  const byAgent = Map.groupBy(holdings, ({ agent }) => agent);
  const names = [...[...byAgent.keys()].sort(), ...connected.filter((agent) => !byAgent.has(agent)).sort()];

  return (
    <Card title="At work" note={`${connected.length} connected`}>
      <Lines empty="No agent is connected or holds anything. Ask one to monitor a pull request, or to review one.">
        {names.map((agent) => (
          <AgentAtWork
            key={agent}
            agent={agent}
            holdings={byAgent.get(agent) ?? []}
            connected={connected.includes(agent)}
          />
        ))}
      </Lines>
    </Card>
  );
}

export function AgentsPage(): VNode {
  const resource = useResource<Assignments>("/api/dashboard/agents", { gap: 2000 });

  return (
    <Page
      title="Agents"
      resource={resource}
      withoutData={
        <Sheet>
          <MyAgents />
        </Sheet>
      }
    >
      {(team) => (
        <Sheet>
          <MyAgents />
          <Team {...team} />
        </Sheet>
      )}
    </Page>
  );
}
