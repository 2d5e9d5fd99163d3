import type { VNode } from "preact";
import { useRoute } from "preact-iso";
import type { PullDetail } from "../../../worker/contract.ts";
import { lastBoard } from "../board/place.ts";
import { SECTIONS } from "../board/sections.ts";
import { sentence } from "../format.ts";
import { useResource } from "../resource.ts";
import { Page, Sheet } from "../shell/page.tsx";
import { Who } from "../ui/avatar.tsx";
import { Icon } from "../ui/icon.tsx";
import { Time } from "../ui/time.tsx";
import { Facts } from "./facts.tsx";
import { Gate } from "./gate.tsx";
import { Readiness } from "./readiness.tsx";
import { Rounds } from "./rounds.tsx";
import { Timeline } from "./timeline.tsx";
import "./pull.css";

function Standing({ pull }: { pull: PullDetail }): VNode {
  const { label, icon, tone } = SECTIONS[pull.state];

  return pull.status === "open" ? (
    <span class="badge" data-tone={tone}>
      <Icon name={icon} />
      {label} · <Time at={pull.turn.since} bare />
    </span>
  ) : (
    <span class="badge" data-tone={pull.status === "merged" ? "accent" : "neutral"}>
      <Icon name={pull.status === "merged" ? "merge" : "failed"} />
      {sentence(pull.status)}
    </span>
  );
}

function Detail({ pull }: { pull: PullDetail }): VNode {
  const warnings = [
    pull.stale,
    pull.policyError && `The policy file is broken, which stops merges. ${pull.policyError}`,
  ];
  const open = pull.status === "open";

  return (
    <div class="pull">
      <header>
        <h2>
          <bdi>{pull.title}</bdi>
        </h2>
        <p>
          <Standing pull={pull} />
          <Who name={pull.author.login} />
          <code class="truncate muted">
            <bdi>{pull.headRef}</bdi> → <bdi>{pull.baseRef}</bdi>
          </code>
        </p>
      </header>

      <div class="pull-main">
        {warnings.filter(Boolean).map((warning) => (
          <p key={warning} class="notice" data-tone="amber">
            <Icon name="alert" />
            {warning}
          </p>
        ))}
        {open && <Readiness pull={pull} />}
        <Rounds pull={pull} />
        {open && <Gate rails={pull.gate} />}
        <Timeline happenings={pull.timeline} />
      </div>

      <Facts pull={pull} />
    </div>
  );
}

export function PullPage(): VNode {
  const { owner = "", name = "", number = "" } = useRoute().params;
  const title = `${owner}/${name}#${number}`;

  const resource = useResource<PullDetail>(
    `/api/dashboard/pulls/${[owner, name, number].map(encodeURIComponent).join("/")}`,
    { concerns: (changed) => changed.some((pull) => pull.endsWith(`#${number}`)) },
  );

  const parent = (
    <a class="crumb" href={lastBoard()}>
      Board
      <Icon name="right" />
    </a>
  );
  const tools = resource.data && (
    <a class="button" href={resource.data.url} target="_blank" rel="noreferrer">
      GitHub
      <Icon name="external" />
    </a>
  );

  return (
    <Page title={title} parent={parent} tools={tools} resource={resource}>
      {(pull) => (
        <Sheet>
          <Detail pull={pull} />
        </Sheet>
      )}
    </Page>
  );
}
