import type { VNode } from "preact";
import type { BoardPull } from "../../../worker/contract.ts";
import { Who } from "../ui/avatar.tsx";
import { Icon } from "../ui/icon.tsx";
import { Time } from "../ui/time.tsx";
import { pullPath } from "../url.ts";
import { BlockerSign, CiSign } from "./signs.tsx";

const SIGNS_SHOWN = 2;

/** The blockers that a stall's own words already cover. */
const SAID_BY_STALL: Record<NonNullable<BoardPull["stalled"]>["code"], string[]> = {
  "rounds-spent": ["review-rounds-spent"],
  "claim-lapsed": ["review-requested"],
  unclaimed: ["review-requested"],
  "failure-ignored": ["ci-failing", "conflict"],
};

function Signs({ pull }: { pull: BoardPull }): VNode {
  const { stalled, stale, blockers, claims } = pull;
  const said = [...(stalled ? SAID_BY_STALL[stalled.code] : []), ...(claims.length > 0 ? ["review-requested"] : [])];
  const unsaid = blockers.filter(({ code }) => !said.includes(code));
  const signs = [...new Map(unsaid.map((blocker) => [blocker.code, blocker])).values()];
  const shown = signs.slice(0, stalled ? 0 : SIGNS_SHOWN);
  const rest = signs.slice(shown.length);

  return (
    <span class="row-signs">
      {stale && (
        <span class="badge" data-tone="amber" title={stale}>
          Stale
        </span>
      )}
      {stalled && (
        <span class="badge" data-tone="red">
          {stalled.detail}
        </span>
      )}
      {shown.map((blocker) => (
        <BlockerSign
          key={blocker.code}
          blocker={blocker}
          forPerson={pull.state === "person" && blocker === blockers[0]}
        />
      ))}
      {pull.ready && !stalled && (
        <span class="muted">
          +{pull.additions.toLocaleString()} −{pull.deletions.toLocaleString()}
        </span>
      )}
      {rest.length > 0 && (
        <span class="muted" title={rest.map(({ detail }) => detail).join("\n")}>
          {rest.length} more
        </span>
      )}
    </span>
  );
}

/** A claim is the more telling, so it gets the name and the rest are counted. */
function Agents({ pull: { claims, monitors } }: { pull: BoardPull }): VNode {
  const all = [
    ...claims.map(({ agent }) => ({ agent, icon: "review" as const, label: "Claimed by" })),
    ...monitors.map((agent) => ({ agent, icon: "eye" as const, label: "Monitored by" })),
  ];
  const [first] = all;

  return (
    <span class="row-agents" title={all.map(({ label, agent }) => `${label} ${agent}`).join("\n")}>
      {first && <Icon name={first.icon} label={first.label} tone={first.icon === "review" ? "accent" : "neutral"} />}
      <span class="truncate">{first?.agent}</span>
      {all.length > 1 && <span class="muted">+{all.length - 1}</span>}
    </span>
  );
}

export function Row({ pull, name }: { pull: BoardPull; name: string }): VNode {
  return (
    <li>
      <a class="row" href={pullPath(pull)} data-row data-draft={pull.draft}>
        <CiSign state={pull.ci} />
        <span class="row-name" title={`${pull.repo}#${pull.number}`}>
          <span class="truncate">{name}</span>#{pull.number}
        </span>
        <span class="row-main">
          <bdi class="row-title truncate">{pull.title}</bdi>
          <Signs pull={pull} />
        </span>
        <Agents pull={pull} />
        <Who name={pull.author.login} />
        <span class="row-wait" data-tone={pull.stalled ? "red" : "neutral"}>
          <span class="visually-hidden">Waiting for </span>
          <Time at={pull.stalled?.since ?? pull.turn.since} bare />
        </span>
      </a>
    </li>
  );
}
