import type { VNode } from "preact";
import { pullPath } from "../url.ts";

export function PullLink({ pull }: { pull: { repo: string; number: number; title?: string } }): VNode {
  return (
    <a class="pull-link truncate" href={pullPath(pull)}>
      <span class="muted">
        {pull.repo}#{pull.number}
      </span>{" "}
      <bdi>{pull.title}</bdi>
    </a>
  );
}
