import type { VNode } from "preact";
import type { ActivityReport } from "../../../worker/contract.ts";
import { useResource } from "../resource.ts";
import { Page, RepoFilter } from "../shell/page.tsx";
import { Empty, Stat } from "../ui/index.ts";
import { useUrlState, withQuery } from "../url.ts";
import { Charts } from "./charts.tsx";
import { Breakdown, MEASURES } from "./figures.tsx";
import { FlakeCards } from "./flakes.tsx";
import { MergeRecordCard } from "./merge-record.tsx";
import "./activity.css";

const RANGES: ActivityReport["range"][] = ["15m", "1h", "24h", "7d", "30d"];

function Report({ report }: { report: ActivityReport }): VNode {
  if (report.byRepo.length === 0) {
    return (
      <Empty icon="activity" title="No reviews or merges in this time">
        <p>Pick a longer range, or ask an agent to request a review of its pull request.</p>
      </Empty>
    );
  }

  return (
    <>
      <dl class="stats headline">
        {MEASURES.map(({ label, value, note }) => (
          <Stat key={label} label={label} note={note(report.total)}>
            {value(report.total)}
          </Stat>
        ))}
      </dl>
      <Charts report={report} />
      <Breakdown by="agent" groups={report.byAgent} />
      <Breakdown by="repository" groups={report.byRepo} />
    </>
  );
}

export function ActivityPage(): VNode {
  const { query, linkTo } = useUrlState();
  const parameters = { repo: query.repo, range: query.range, utcOffset: -new Date().getTimezoneOffset() };
  const resource = useResource<ActivityReport>(withQuery("/api/dashboard/activity", parameters), { gap: 5000 });

  const shown = query.range ?? resource.data?.range;
  const bar = (
    <div class="activity-bar">
      <nav class="segments" aria-label="Range">
        {RANGES.map((range) => (
          <a key={range} href={linkTo({ range })} aria-current={range === shown ? "true" : undefined}>
            {range}
          </a>
        ))}
      </nav>
      <RepoFilter />
    </div>
  );

  return (
    <Page title="Activity" bar={bar} resource={resource}>
      {(report) => (
        <>
          <Report report={report} />
          <FlakeCards />
          <MergeRecordCard />
        </>
      )}
    </Page>
  );
}
