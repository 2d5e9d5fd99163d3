import type { VNode } from "preact";
import type { Board } from "../../../worker/contract.ts";
import type { Resource } from "../resource.ts";
import { useCurrentInSight } from "../shell/focus.ts";
import { FilterSelect } from "../ui/index.ts";
import { useUrlState } from "../url.ts";
import { Search } from "./search.tsx";
import { matching, ORDER, SECTIONS, type Section } from "./sections.ts";

interface Props {
  board: Resource<Board>;
  state: Section | undefined;
}

/** The counts of other filters only keep their room, so that no tab moves while the right ones load. */
function StateTabs({ board: { data, latest }, state }: Props): VNode {
  const { linkTo } = useUrlState();
  const tabs = useCurrentInSight(latest && (state ?? "all"));

  return (
    <nav class="states" aria-label="State" aria-busy={!data} ref={tabs}>
      {[undefined, ...ORDER].map((section) => {
        const count = latest ? matching(latest.counts, section) : 0;
        const urgent = count > 0 && (section === "stalled" || section === "person");

        return (
          <a key={section} href={linkTo({ state: section })} aria-current={section === state ? "true" : undefined}>
            {section ? SECTIONS[section].label : "All"}{" "}
            <span class="count" data-tone={urgent ? SECTIONS[section].tone : undefined}>
              {count.toLocaleString()}
            </span>
          </a>
        );
      })}
    </nav>
  );
}

export function Filters({ board, state }: Props): VNode {
  const { repos = [], authors = [], agents = [] } = board.latest ?? {};

  return (
    <div class="board-bar">
      <StateTabs board={board} state={state} />
      <search class="filters">
        <Search matches={board.data?.pulls} />
        <FilterSelect name="repo" label="Repository" options={repos} />
        <FilterSelect name="author" label="Author" options={authors} />
        <FilterSelect name="agent" label="Agent" options={agents} />
      </search>
    </div>
  );
}
