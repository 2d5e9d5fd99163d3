import type { VNode } from "preact";
import type { MergeRecord, Merges } from "../../../worker/contract.ts";
import { decimal, duration, sentence, shortSha } from "../format.ts";
import { useResource } from "../resource.ts";
import { Card, Line, Lines } from "../ui/card.tsx";
import { PullLink } from "../ui/pull-link.tsx";
import { Time } from "../ui/time.tsx";
import { usePaging, useUrlState, withQuery } from "../url.ts";

function describeStay({ waitedMs, ciRuns }: NonNullable<MergeRecord["gate"]>): string {
  if (waitedMs === 0) return "no wait";

  return `${duration(waitedMs)} in the queue, ${decimal(ciRuns)} CI ${ciRuns === 1 ? "run" : "runs"}`;
}

function Merge({ merge }: { merge: MergeRecord }): VNode {
  const { by = "someone", gate } = merge;

  return (
    <Line icon="merge" tone={gate ? "accent" : "neutral"} aside={<Time at={merge.at} />}>
      <PullLink pull={merge} />
      {gate ? (
        <details class="evidence">
          <summary>
            Through the gate for {by}, at <code>{shortSha(gate.sha)}</code>
            {[gate.path, gate.method, describeStay(gate)].map((fact) => fact && ` · ${fact}`)}
          </summary>
          <ul>
            {gate.evidence.map((fact) => (
              <li key={fact}>{sentence(fact)}</li>
            ))}
          </ul>
        </details>
      ) : (
        <span class="muted">On GitHub by {by}</span>
      )}
    </Line>
  );
}

export function MergeRecordCard(): VNode {
  const { repo } = useUrlState().query;
  const { cursor, previous, next } = usePaging();
  const { data, error } = useResource<Merges>(withQuery("/api/dashboard/merges", { repo, cursor }), { gap: 5000 });

  const pages = (
    <>
      {previous && (
        <a class="button quiet" href={previous}>
          Newer
        </a>
      )}
      {data?.nextCursor && (
        <a class="button quiet" href={next(data.nextCursor)}>
          Older
        </a>
      )}
    </>
  );

  return (
    <Card title="Merge record" note={data && error} aside={pages}>
      <Lines empty={data ? "Each merge is listed here, with the gate's evidence." : (error ?? "Loading…")}>
        {(data?.merges ?? []).map((merge) => (
          <Merge key={`${merge.repo}#${merge.number}`} merge={merge} />
        ))}
      </Lines>
    </Card>
  );
}
