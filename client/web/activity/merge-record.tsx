import type { VNode } from "preact";
import type { MergeRecord, Merges } from "../../../worker/contract.ts";
import { decimal, duration, sentence, shortSha } from "../format.ts";
import { useResource } from "../resource.ts";
import { ButtonLink, Line, ListCard, PullLink, Time } from "../ui/index.ts";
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
      {previous && <ButtonLink label="Newer" look="quiet" href={previous} />}
      {data?.nextCursor && <ButtonLink label="Older" look="quiet" href={next(data.nextCursor)} />}
    </>
  );

  return (
    <ListCard
      title="Merge record"
      note={data && error}
      aside={pages}
      empty={data ? "Each merge is listed here, with the gate's evidence." : (error ?? "Loading…")}
    >
      {data?.merges.map((merge) => (
        <Merge key={`${merge.repo}#${merge.number}`} merge={merge} />
      ))}
    </ListCard>
  );
}
