import type { VNode } from "preact";
import { pullPath } from "../url.ts";

interface Props {
  pull: { repo: string; number: number; title?: string };
  /** Leaves out the repository. */
  short?: boolean;
  /** J and K stop at it. */
  isRow?: boolean;
}

export function PullLink({ pull, short, isRow }: Props): VNode {
  return (
    <a class="pull-link truncate" href={pullPath(pull)} data-row={isRow}>
      <span class="muted">{`${short ? "" : pull.repo}#${pull.number}`}</span> <bdi>{pull.title}</bdi>
    </a>
  );
}
