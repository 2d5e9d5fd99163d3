import type { VNode } from "preact";
import type { Flakes, RankedFlake } from "../../../worker/contract.ts";
import { duration, plural } from "../format.ts";
import { useResource } from "../resource.ts";
import { Card, Time } from "../ui/index.ts";
import { useUrlState, withQuery } from "../url.ts";

function Ranking({ flakes }: { flakes: RankedFlake[] }): VNode {
  const most = Math.max(1, ...flakes.map(({ lostMs }) => lostMs));

  return (
    <ol class="lines">
      {flakes.map(({ repo, check, test, flakes: times, lostMs, lastAt }) => (
        <li key={`${repo} ${check} ${test}`} class="line">
          <div class="line-text">
            <span>{test ?? check}</span>
            <span class="muted">
              {test && `${check} · `}
              {repo} · {plural(times, "time")}, last <Time at={lastAt} />
            </span>
          </div>
          <span class="flake-cost">
            {duration(lostMs)}
            <span class="bar" data-tone="amber" style={{ width: `${(100 * lostMs) / most}%` }} />
          </span>
        </li>
      ))}
    </ol>
  );
}

export function FlakeCards(): VNode {
  const { repo, range } = useUrlState().query;
  const { data, error } = useResource<Flakes>(withQuery("/api/dashboard/flakes", { repo, range }), { gap: 5000 });
  const note = error ?? (data && `By time lost in ${data.range}`);

  return (
    <div class="charts">
      <Card title="Flaky checks" note={note}>
        {data?.checks.length ? (
          <Ranking flakes={data.checks} />
        ) : (
          <p class="card-empty">A check that fails and then passes on the same commit is listed here.</p>
        )}
      </Card>
      {data && data.tests.length > 0 && (
        <Card title="Flaky tests" note={note}>
          <Ranking flakes={data.tests} />
        </Card>
      )}
    </div>
  );
}
