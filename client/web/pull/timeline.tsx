import type { VNode } from "preact";
import type { PullDetail } from "../../../worker/contract.ts";
import { Card } from "../ui/card.tsx";
import { Icon, type IconName, type Tone } from "../ui/icon.tsx";
import { Time } from "../ui/time.tsx";

/** By the start of a happening's kind. */
const MARKS: [kind: string, icon: IconName, tone: Tone][] = [
  ["ci-failed", "failed", "red"],
  ["conflict", "alert", "red"],
  ["ci-passed", "check", "green"],
  ["ready", "passed", "green"],
  ["merged", "merge", "accent"],
  ["review", "review", "neutral"],
  ["monitor", "eye", "neutral"],
  ["head", "commit", "neutral"],
  ["opened", "plus", "neutral"],
];

export function Timeline({ happenings }: { happenings: PullDetail["timeline"] }): VNode {
  return (
    <Card title="Timeline">
      <ol class="timeline">
        {happenings.map(({ id, at, kind, by, detail }) => {
          const [, icon = "pencil", tone = "neutral"] = MARKS.find(([start]) => kind.startsWith(start)) ?? [];

          return (
            <li key={id}>
              <Icon name={icon} tone={tone} />
              <p>
                {detail}
                {by && <span class="muted"> · {by}</span>}
              </p>
              <Time at={at} />
            </li>
          );
        })}
      </ol>
    </Card>
  );
}
