import { agentName } from "../../core/agent.ts";
import type { Evaluation } from "../../core/evaluation.ts";
import { installationOf } from "../../durable/env.ts";
import type { Outbox } from "../../durable/outbox.ts";
import type { Services } from "../../durable/pull-request/services.ts";
import type { ReviewState } from "../../review/index.ts";
import type { JobFacts } from "../rules/needs.ts";
import { fixesInRow, nextChangeAt, withNeedsMet } from "../rules/offers.ts";
import {
  type JobRecord,
  type JobRecords,
  type Listing,
  listed,
  noJobs,
  runningTry,
  type Try,
  withJob,
} from "../rules/records.ts";
import { afterTry, type Ending, forcedEnding } from "../rules/tries.ts";
import { jobStatusOf, needsPerson } from "../rules/view.ts";

/** Keeps a pull request's jobs in step with what it needs and with the clock, and lists them with the installation. */
export class JobState {
  readonly #services: Services;
  readonly #reviewState: ReviewState;
  readonly #listings: Outbox<Listing>;

  constructor(services: Services, reviewState: ReviewState) {
    const { env, state } = services;
    this.#services = services;
    this.#reviewState = reviewState;
    this.#listings = state.jobListings((listing) => installationOf(env, listing.pull.repo).jobs.put(listing));
  }

  get records(): JobRecords {
    return this.#services.state.jobs.get();
  }

  find(id: string): JobRecord | undefined {
    return this.records.jobs.find((job) => job.id === id);
  }

  /** They hold only until the next change of a record. */
  facts(evaluation = this.#services.pull.evaluation()): JobFacts {
    return { ...evaluation, records: this.#reviewState.records, jobRecords: this.records };
  }

  keep(records: JobRecords): void {
    this.#store(records);
    this.#services.pull.reconcile();
  }

  /** Changes a job, unless it has gone during an `await`. */
  change(id: string, change: (job: JobRecord) => JobRecord): void {
    const job = this.find(id);
    if (job) this.keep(withJob(this.records, change(job)));
  }

  /** The caller reconciles. */
  endTry(job: JobRecord, running: Try, ending: Ending, facts = this.facts()): void {
    const { outcome, detail } = ending;
    const line = `The ${job.kind} job ${outcome === "done" ? "is done" : `was not done. ${detail ?? ""}`}`.trim();
    this.#services.timeline.add({ kind: "job-ended", by: agentName(running.agent), detail: line });

    this.#store(withJob(this.records, afterTry(job, running, ending, facts)));
    this.releaseClaim(job, running);
  }

  /** A claim would otherwise keep the review from everyone else for half an hour after its agent has gone. */
  releaseClaim({ kind }: JobRecord, { agent }: Try): void {
    if (kind === "review") this.#reviewState.dropClaim(agent);
  }

  /** Says whether it has changed anything that an evaluation depends on. */
  update(evaluation: Evaluation): boolean {
    const reviews = this.#reviewState.records;
    this.#store({ ...this.records, fixes: fixesInRow(this.facts(evaluation)) });

    for (const job of this.records.jobs) {
      const running = runningTry(job);
      if (running && job.kind === "fix" && job.headSha !== evaluation.pull.headSha)
        this.#reviewState.noteFixer(running.agent);

      const ending = running && forcedEnding(job, running, this.facts(evaluation));
      if (ending) this.endTry(job, running, ending, this.facts(evaluation));
    }
    this.#store(withNeedsMet(this.facts(evaluation)));

    const status = jobStatusOf(this.records.jobs);
    return reviews !== this.#reviewState.records || JSON.stringify(status) !== JSON.stringify(evaluation.jobs);
  }

  reconcile(evaluation: Evaluation): number | undefined {
    this.#publish(evaluation.pull);

    return nextChangeAt(this.facts(evaluation));
  }

  gone(): void {
    this.#store(noJobs);
    this.#publish({ title: "", headSha: "" });
  }

  /** Lets the caller's next question to the installation see what the caller has done. */
  flush(): Promise<void> {
    return this.#listings.flush();
  }

  #store(records: JobRecords): void {
    const { state, timeline } = this.#services;

    for (const job of records.jobs.filter(needsPerson)) {
      if (this.find(job.id)?.state !== job.state) timeline.add({ kind: "job-stuck", detail: job.detail ?? "" });
    }
    state.jobs.set(records);
  }

  /** A job is listed once it is known who has it first. */
  #publish({ title, headSha }: Pick<Listing, "title" | "headSha">): void {
    const { state, pull } = this.#services;
    const jobs = this.records.jobs.filter(({ askAt }) => askAt === undefined).map(listed);
    const listing = { pull: pull.ref, title, headSha, jobs };
    const content = jobs.length > 0 ? JSON.stringify(listing) : undefined;

    const before = state.publishedJobs.get();
    if (content === before.content) return;

    // Versions follow the clock, so that they keep rising after this object has been erased.
    const version = Math.max(before.version + 1, Date.now());
    state.publishedJobs.set({ version, content });
    this.#listings.send("jobs", { ...listing, version }, "listing");
  }
}
