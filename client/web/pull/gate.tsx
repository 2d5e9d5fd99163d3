import type { VNode } from "preact";
import type { PullDetail } from "../../../worker/contract.ts";
import { sentence } from "../format.ts";
import { Card } from "../ui/card.tsx";
import { Icon } from "../ui/icon.tsx";

export function Gate({ rails }: { rails: PullDetail["gate"] }): VNode {
  const refusing = rails.filter(({ reasons }) => reasons.length > 0);
  const passing = rails.filter(({ reasons }) => reasons.length === 0);

  const outcome = (
    <span class="badge" data-tone={refusing.length > 0 ? "neutral" : "green"}>
      {passing.length} of {rails.length} rails pass
    </span>
  );

  return (
    <Card title="Merge gate" note="Dry run" aside={outcome}>
      <ul class="rails">
        {[...refusing, ...passing].map(({ rail, evidence, reasons }) => (
          <li key={rail}>
            {reasons.length > 0 ? (
              <Icon name="failed" tone="red" label="Refuses" />
            ) : (
              <Icon name="check" tone="green" label="Passes" />
            )}
            <strong>{rail}</strong>
            <div>
              {reasons.map(({ detail }) => (
                <p key={detail}>{sentence(detail)}</p>
              ))}
              <p class="muted">{sentence(evidence)}</p>
            </div>
          </li>
        ))}
      </ul>
    </Card>
  );
}
