import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { MemberView, QueueView } from "../../../worker/contract.ts";
import { span } from "../format.ts";
import { Icon, Time, Who } from "../ui/index.ts";
import { pullPath } from "../url.ts";
import { MemberControls } from "./controls.tsx";
import { MEMBER_STATES } from "./states.ts";

const SHOWN_AT_FIRST = 25;
const MINUTE = 60_000;

export function describeEstimate(estimate: string): string {
  const left = Date.parse(estimate) - Date.now();

  return left < MINUTE ? "soon" : `in ${span(left)}`;
}

function Member({ repo, member, editable }: { repo: string; member: MemberView; editable: boolean }): VNode {
  const { number, title, by, position, state, enteredAt, estimate } = member;
  const { label, icon, tone, meaning } = MEMBER_STATES[state];

  return (
    <li class="member">
      <span class="member-position muted">{position}</span>
      <a class="member-title pull-link truncate" href={pullPath({ repo, number })} data-row>
        <span class="muted">#{number}</span> <bdi>{title}</bdi>
      </a>
      <span class="member-facts">
        <span class="member-state" title={meaning}>
          <Icon name={icon} tone={tone} />
          {label}
        </span>
        <Who name={by} />
        <span class="member-time">
          <span class="member-caption">waited </span>
          <Time at={enteredAt} bare />
        </span>
        <span class="member-time">
          {estimate && <span class="member-caption">lands </span>}
          {estimate && describeEstimate(estimate)}
        </span>
      </span>
      {editable && <MemberControls repo={repo} member={member} />}
    </li>
  );
}

export function Members({ queue: { repo, members }, editable }: { queue: QueueView; editable: boolean }): VNode | null {
  const [showsAll, setShowsAll] = useState(false);
  const shown = showsAll ? members : members.slice(0, SHOWN_AT_FIRST);
  if (members.length === 0) return null;

  return (
    <div class="members">
      <div class="member member-heading" aria-hidden="true">
        <span class="member-title">In line</span>
        <span class="member-facts">
          <span>State</span>
          <span>Asked by</span>
          <span class="member-time">Waited</span>
          <span class="member-time">Lands</span>
        </span>
      </div>

      <ol class="member-list" aria-label="In line">
        {shown.map((member) => (
          <Member key={member.number} repo={repo} member={member} editable={editable} />
        ))}
      </ol>

      {shown.length < members.length && (
        <button type="button" class="more" onClick={() => setShowsAll(true)} data-row>
          Show {(members.length - shown.length).toLocaleString()} more
        </button>
      )}
    </div>
  );
}
