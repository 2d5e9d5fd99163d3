import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Board } from "../../../worker/contract.ts";
import { Icon } from "../ui/icon.tsx";
import { FilterSelect } from "../ui/select.tsx";
import { useUrlState } from "../url.ts";
import { matching, ORDER, SECTIONS, type Section } from "./sections.ts";

const TYPING_PAUSE = 150;

export function StateTabs({ board, state }: { board: Board; state: Section | undefined }): VNode {
  const { linkTo } = useUrlState();

  return (
    <nav class="states" aria-label="State">
      {[undefined, ...ORDER].map((section) => {
        const count = matching(board.counts, section);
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

function Search(): VNode {
  const { query, change } = useUrlState();
  const [typed, setTyped] = useState<string>();

  useEffect(() => {
    if (typed === undefined) return;

    const pause = setTimeout(() => {
      change({ q: typed }, { replace: true });
      setTyped(undefined);
    }, TYPING_PAUSE);
    return () => clearTimeout(pause);
  }, [typed, query]);

  return (
    <label class="search">
      <Icon name="search" />
      <input
        type="search"
        aria-label="Search"
        placeholder="Search"
        title="Searches titles, numbers, authors, branches and labels"
        maxLength={200}
        value={typed ?? query.q ?? ""}
        onInput={(event) => setTyped(event.currentTarget.value)}
        onKeyDown={(event) => event.key === "Enter" && document.querySelector<HTMLElement>("[data-row]")?.focus()}
      />
      <kbd>/</kbd>
    </label>
  );
}

export function Filters({ board }: { board: Board }): VNode {
  const { query, change } = useUrlState();

  return (
    <search class="filters">
      <Search />
      <FilterSelect label="Repository" value={query.repo} options={board.repos} onChange={(repo) => change({ repo })} />
      <FilterSelect
        label="Author"
        value={query.author}
        options={board.authors}
        onChange={(author) => change({ author })}
      />
      <FilterSelect label="Agent" value={query.agent} options={board.agents} onChange={(agent) => change({ agent })} />
    </search>
  );
}
