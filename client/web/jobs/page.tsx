import type { VNode } from "preact";
import type { Job, JobList, RunnerListing } from "../../../worker/contract.ts";
import { plural } from "../format.ts";
import { useResource } from "../resource.ts";
import { Page, RepoFilter } from "../shell/page.tsx";
import { Badge, Empty, Line, ListCard, Time, Who } from "../ui/index.ts";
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

function JobCard({ title, jobs, bare }: { title: string; jobs: Job[]; bare?: boolean }): VNode {
  return (
    <ListCard title={title} note={jobs.length > SHOWN ? `The first ${SHOWN} of ${jobs.length}` : jobs.length}>
      {jobs.slice(0, SHOWN).map((job) => (
        <JobLine key={job.id} job={job} bare={bare} />
      ))}
    </ListCard>
  );
}

function Overview({ jobs, runners }: JobList): VNode {
  if (jobs.length + runners.length === 0) {
    return (
      <Empty icon="play" title="No jobs">
        <p>A review or a fix that no live agent takes becomes a job, and a runner starts an agent for it.</p>
        <p>{START}</p>
      </Empty>
    );
  }

  return (
    <>
      <JobCard title="Need a person" jobs={jobs.filter(({ needsPerson }) => needsPerson)} />
      <ListCard title="Runners" note={`${runners.length} connected`} empty={<>No runner is connected. {START}</>}>
        {runners.map((runner) => (
          <Runner key={`${runner.agent} ${runner.connectedAt}`} runner={runner} jobs={jobs} />
        ))}
      </ListCard>
      <JobCard title="Under way" jobs={jobs.filter(isOpen)} />
      <JobCard title="Ended" jobs={jobs.filter((job) => !isOpen(job) && !job.needsPerson)} />
    </>
  );
}

export function JobsPage(): VNode {
  const { query } = useUrlState();
  const resource = useResource<JobList>(withQuery("/api/jobs", { repo: query.repo }));

  return (
    <Page title="Jobs" tools={<RepoFilter />} resource={resource}>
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
