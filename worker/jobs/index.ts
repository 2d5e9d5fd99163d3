import type { Feature } from "../api/feature.ts";
import { jobList } from "./routes/jobs.ts";
import { runners } from "./routes/runners.ts";

export const jobs: Feature = { routes: [runners, jobList] };

export { toolsOfJob } from "./job-tools.ts";
export { connectRunner } from "./routes/runners.ts";
