import type { Reason } from "../core/reason.ts";
import type { JobKind, JobState, ListedTry, TryOutcome, Usage } from "./rules/records.ts";

export type { JobKind, JobState, RunnerMessage, TryOutcome, Usage } from "./rules/records.ts";

export interface JobTry extends Omit<ListedTry, "agent"> {
  /** `login/name` */
  agent: string;
}

export interface Job {
  /** Digits and dashes. */
  id: string;
  kind: JobKind;
  /** `owner/name#12` */
  pr: string;
  /** Untrusted. */
  title: string;
  headSha: string;
  /** Why it is needed, in Pullwire's own words. */
  causes: Reason[];
  /** Who may take it, each a `login` or `login/name`. None: any agent that did not write the change. */
  for: string[];
  state: JobState;
  /** Why it is in that state, where there is more to say. */
  detail?: string;
  /** Whether it is failed or capped, and the work is still to do. */
  needsPerson: boolean;
  /** Whether a person can start it again. */
  retryable: boolean;
  createdAt: number;
  changedAt: number;
  /** When the policy's workflow was last dispatched for it. */
  dispatchedAt?: number;
  tries: JobTry[];
}

/** What a runner says of itself: as JSON in `/events?runner=`, and in each request to take a job. */
export interface RunnerOptions {
  /** `owner/name` */
  repo: string;
  /** Both by default. */
  kinds?: JobKind[];
  /** Also takes pull requests from forks. */
  forks?: boolean;
  /** Also takes those whose author, or a writer of the feedback to answer, cannot push. */
  outsiders?: boolean;
  /** Also fixes pull requests that another login monitors. */
  adopt?: boolean;
  /** The agent that it drives, such as "claude". For show, like `host` and `slots`. */
  program?: string;
  host?: string;
  /** How many jobs it runs at once. */
  slots?: number;
}

/** `POST /api/jobs/take` */
export interface TakeRequest extends RunnerOptions {
  /** This job or none. Without it, the one that has waited longest. */
  id?: string;
}

export interface JobAssignment {
  job: Job;
  /** Names this try in heartbeats and in its report. */
  lease: string;
  heartbeatSeconds: number;
  /** Without a heartbeat for this long, the job is handed on. */
  leaseSeconds: number;
  /** How long the try may take. */
  limitSeconds: number;
  /** For the agent. It opens `/mcp` for this pull request alone, and ends with the try. */
  token: string;
  checkout: {
    repo: string;
    number: number;
    url: string;
    headSha: string;
    headRef: string;
    /** Absent for a fork that is deleted. A review may lack it too. */
    headRepo?: string;
    baseRef: string;
    baseSha?: string;
    fork: boolean;
  };
}

export interface TakeResult {
  assignment?: JobAssignment;
  /** The waiting jobs that are meant for this runner and that it was not given, or the one that it asked for. */
  passedOver: { id: string; pr?: string; why: string }[];
}

/** `POST /api/jobs/heartbeat` */
export interface Heartbeat {
  pr: string;
  lease: string;
  /** Of the whole try so far. */
  usage?: Usage;
}

export type HeartbeatResult = { status: "running"; headSha: string } | { status: "ended"; detail: string };

/** `POST /api/jobs/finish`. It can be repeated, and also follows an `ended` heartbeat, for the usage. */
export interface FinishRequest extends Heartbeat {
  /** How the agent stopped. Whether the job is done is for the server to judge. */
  end: "finished" | "failed" | "handed-back";
  detail?: string;
}

export interface FinishResult {
  outcome: TryOutcome;
  detail?: string;
  job: Job;
}

/** The inputs with which the policy's workflow is dispatched. It must declare all three. */
export interface WorkflowInputs {
  job: string;
  kind: JobKind;
  /** The login that the job is for, or empty where it is for several. */
  login: string;
}

/** In the result of a request for a review. Where all are empty, the request waits for someone to connect. */
export interface Listening {
  /** The live agents that have the first chance. */
  agents: string[];
  runners: string[];
  /** The policy's workflow, which is started if none of those takes it. */
  workflow?: string;
}

export interface RunnerListing extends Omit<RunnerOptions, "kinds"> {
  /** `login/name` */
  agent: string;
  kinds: JobKind[];
  connectedAt: number;
}

/** `GET /api/jobs` */
export interface JobList {
  /** Those that have not ended or need a person, then the latest of the rest. */
  jobs: Job[];
  runners: RunnerListing[];
  /** The owners whose jobs could not be listed. */
  unavailable?: string[];
}
