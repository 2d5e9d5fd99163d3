import type { VNode } from "preact";
import type { Job, JobList, RunnerListing } from "../../../worker/contract.ts";
import { plural } from "../format.ts";
import { useResource } from "../resource.ts";
import { useViewer } from "../shell/context.ts";
import { Page, Sheet } from "../shell/page.tsx";
import { Who } from "../ui/avatar.tsx";
import { Card, Line, Lines } from "../ui/card.tsx";
import { Empty } from "../ui/empty.tsx";
import { FilterSelect } from "../ui/select.tsx";
import { Badge } from "../ui/status.tsx";
import { Time } from "../ui/time.tsx";
import { useUrlState, withQuery } from "../url.ts";
import { isOpen, JobLine } from "./job.tsx";

const SHOWN = 100;

const START = (
  <>
    Start one in a checkout, with <code>pullwire run --with claude</code>.
  </>
);

function Runner({ runner, jobs }: { runner: RunnerListing; jobs: Job[] }): VNode {
  const { agent, repo, program, host, kinds, slots, forks, outsiders, adopt, connectedAt } = runner;
  const held = jobs.filter(({ pr, state, tries }) => {
    const last = tries.at(-1);
    return state === "running" && pr.startsWith(`${repo}#`) && last?.agent === agent && last.host === host;
  });

  const facts = [
    repo,
    [program, host].filter(Boolean).join(" on "),
    kinds.join(" and "),
    slots && `${slots} at once`,
    forks && "takes forks",
    outsiders && "takes outsiders' work",
    adopt && "adopts fixes",
  ];
  const load = (
    <Badge tone={held.length > 0 ? "blue" : undefined}>{held.length > 0 ? plural(held.length, "job") : "Idle"}</Badge>
  );

  return (
    <Line icon="agent" tone="green" aside={load}>
      <Who name={agent} />
      <span class="muted">
        <bdi>{facts.filter(Boolean).join(" · ")}</bdi> · connected <Time at={connectedAt} />
      </span>
    </Line>
  );
}

function JobCard({ title, jobs, bare }: { title: string; jobs: Job[]; bare?: boolean }): VNode | null {
  if (jobs.length === 0) return null;

  return (
    <Card title={title} note={jobs.length > SHOWN ? `The first ${SHOWN} of ${jobs.length}` : jobs.length}>
      <ul class="lines">
        {jobs.slice(0, SHOWN).map((job) => (
          <JobLine key={job.id} job={job} bare={bare} />
        ))}
      </ul>
    </Card>
  );
}

function Overview({ jobs, runners }: JobList): VNode {
  if (jobs.length + runners.length === 0) {
    return (
      <Sheet>
        <Empty icon="play" title="No jobs">
          <p>A review or a fix that no live agent takes becomes a job, and a runner starts an agent for it.</p>
          <p>{START}</p>
        </Empty>
      </Sheet>
    );
  }

  return (
    <Sheet>
      <JobCard title="Need a person" jobs={jobs.filter(({ needsPerson }) => needsPerson)} />
      <Card title="Runners" note={`${runners.length} connected`}>
        <Lines empty={<>No runner is connected. {START}</>}>
          {runners.map((runner) => (
            <Runner key={`${runner.agent} ${runner.connectedAt}`} runner={runner} jobs={jobs} />
          ))}
        </Lines>
      </Card>
      <JobCard title="Under way" jobs={jobs.filter(isOpen)} />
      <JobCard title="Ended" jobs={jobs.filter((job) => !isOpen(job) && !job.needsPerson)} />
    </Sheet>
  );
}

export function JobsPage(): VNode {
  const { query, change } = useUrlState();
  const resource = useResource<JobList>(withQuery("/api/jobs", { repo: query.repo }));

  const repos = useViewer().repos.map(({ name }) => name);
  const tools = (
    <FilterSelect label="Repository" value={query.repo} options={repos} onChange={(repo) => change({ repo })} />
  );

  return (
    <Page title="Jobs" tools={tools} resource={resource}>
      {(list) => <Overview {...list} />}
    </Page>
  );
}

/** For a pull request's own page. */
export function PullJobs({ repo, number }: { repo: string; number: number }): VNode {
  const pr = `${repo}#${number}`;
  const { data } = useResource<JobList>(withQuery("/api/jobs", { repo, pr: number }), {
    affectedBy: (changed) => changed.includes(pr),
  });

  return <JobCard title="Jobs" jobs={data?.jobs ?? []} bare />;
}
