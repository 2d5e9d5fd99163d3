import type { VNode } from "preact";
import type { ActivityReport } from "../../../worker/contract.ts";
import { Who } from "../ui/avatar.tsx";
import { MEASURES } from "./measures.ts";

export function Breakdown({
  by,
  groups,
}: {
  by: "agent" | "repository";
  groups: ActivityReport["byAgent"];
}): VNode | null {
  if (groups.length === 0) return null;

  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it on a narrow screen
    <section class="card breakdown" aria-label={`By ${by}`} tabIndex={0}>
      <table>
        <thead>
          <tr>
            <th scope="col">By {by}</th>
            {MEASURES.map(({ label }) => (
              <th key={label} scope="col">
                {label}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {groups.map((group) => (
            <tr key={group.name}>
              <th scope="row">{by === "agent" ? <Who name={group.name} /> : group.name}</th>
              {MEASURES.map(({ label, value, note }) => (
                <td key={label} title={note(group)}>
                  {value(group)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
