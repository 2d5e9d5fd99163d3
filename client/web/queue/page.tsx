import "./queue.css";
import type { VNode } from "preact";
import type { Queues, QueueView } from "../../../worker/contract.ts";
import { sentence } from "../format.ts";
import { useResource } from "../resource.ts";
import { maintained, useViewer } from "../shell/context.ts";
import { Page, Sheet } from "../shell/page.tsx";
import { Empty } from "../ui/empty.tsx";
import { Icon } from "../ui/icon.tsx";
import { FilterSelect } from "../ui/select.tsx";
import { Badge } from "../ui/status.tsx";
import { Time } from "../ui/time.tsx";
import { queuePath, useUrlState, withQuery } from "../url.ts";
import { PauseOrResume, PauseRepository } from "./controls.tsx";
import { Diagram } from "./diagram.tsx";
import { History, hasRecentEjection } from "./history.tsx";
import { Members } from "./members.tsx";
import { summaryOf } from "./summary.ts";

function Notices({ queue: { paused, problem } }: { queue: QueueView }): VNode {
  return (
    <>
      {paused && (
        <p class="notice" data-tone="amber">
          <Icon name="pause" />
          <span>
            <strong>
              {paused.by} paused this queue <Time at={paused.at} />.
            </strong>{" "}
            Nothing merges until a maintainer resumes it.
          </span>
        </p>
      )}
      {problem && (
        <p class="notice" data-tone="red">
          <Icon name="alert" />
          <span>
            <strong>{sentence(problem.detail)}.</strong> {problem.cure}.
          </span>
        </p>
      )}
    </>
  );
}

function Queue({ queue, showsHistory }: { queue: QueueView; showsHistory: boolean }): VNode {
  const { repo, base } = queue;
  const editable = maintained(useViewer()).includes(repo);
  const { label, tone, text } = summaryOf(queue);

  return (
    <section class="queue" aria-label={`${repo} ${base}`}>
      <div class="card">
        <header>
          <h2>
            <span class="queue-repo muted">{repo}</span> <bdi>{base}</bdi>
          </h2>
          <Badge tone={tone}>{label}</Badge>
          <span class="card-note" />
          {!showsHistory && (
            <a class="button quiet" href={queuePath(repo)}>
              History
            </a>
          )}
          {editable && <PauseOrResume queue={queue} />}
        </header>

        {text && <p class="queue-summary">{text}</p>}
        <Notices queue={queue} />
        <Diagram queue={queue} />
        <Members queue={queue} editable={editable} />
      </div>

      {showsHistory && <History queue={queue} />}
    </section>
  );
}

function NoQueue(): VNode {
  return (
    <Empty icon="queue" title="Nothing waits to merge">
      <p>
        A pull request comes here when an agent asks to merge it and the gate agrees. Those that wait are tested
        together in one run of CI, and land in order.
      </p>
      <p>
        To begin, put <code>autoMerge: true</code> in <code>.github/pullwire.yml</code>, and have an agent monitor a
        pull request with auto-merge on.
      </p>
      <a class="button" href="/?state=ready">
        See what is ready
      </a>
    </Empty>
  );
}

export function QueuePage(): VNode {
  const viewer = useViewer();
  const { query, change } = useUrlState();
  const resource = useResource<Queues>(withQuery("/api/queues", { repo: query.repo }), {
    affectedBy: (changed) => changed.some((name) => !name.includes("#")),
  });

  const repos = viewer.repos.map(({ name }) => name);
  const pausable = maintained(viewer).filter((repo) => !query.repo || repo === query.repo);
  const showsNone = resource.data ? resource.data.queues.length === 0 : resource.error !== undefined;
  const tools = (
    <>
      {showsNone && pausable.length > 0 && <PauseRepository repos={pausable} />}
      <FilterSelect label="Repository" value={query.repo} options={repos} onChange={(repo) => change({ repo })} />
    </>
  );

  return (
    <Page title="Queue" tools={tools} resource={resource}>
      {({ queues }) => (
        <Sheet>
          {queues.map((queue) => (
            <Queue
              key={`${queue.repo} ${queue.base}`}
              queue={queue}
              showsHistory={queues.length === 1 || Boolean(query.repo) || hasRecentEjection(queue)}
            />
          ))}
          {queues.length === 0 && <NoQueue />}
        </Sheet>
      )}
    </Page>
  );
}
