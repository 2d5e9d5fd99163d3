import type { VNode } from "preact";
import { plural } from "../../format.ts";
import { Who } from "../../ui/avatar.tsx";
import { Icon } from "../../ui/icon.tsx";
import { Time } from "../../ui/time.tsx";
import { useReview } from "../model/review.ts";
import type { Pin } from "../model/rows.ts";
import { plain, prose } from "../plain.tsx";

/** A thread that is already on GitHub. A resolved one starts folded. */
export function ThreadCard({ pin }: { pin: Pin }): VNode | null {
  const thread = useReview().launch.facts.value?.pull?.threads.find(({ id }) => id === pin.thread);
  if (!thread) return null;

  const { path, line, outdated, resolvedBy, comments } = thread;
  return (
    <details class="note thread" open={!resolvedBy}>
      <summary>
        <Icon name="right" />
        <span class="muted truncate">
          {plural(comments.length, "comment")} on GitHub
          {!pin.line && plain(` · ${path}${line ? `:${line}` : ""}`)}
        </span>
        {outdated && <span class="badge">outdated</span>}
        {resolvedBy && (
          <span class="badge" data-tone="green">
            resolved
          </span>
        )}
      </summary>

      {comments.map(({ id, author, createdAt, url, body }) => (
        <div key={id} class="thread-comment">
          <Who name={author.login} />{" "}
          <a class="muted" href={url} target="_blank" rel="noreferrer">
            <Time at={createdAt} />
          </a>
          <p>{prose(body)}</p>
        </div>
      ))}
    </details>
  );
}
