import type { Feature } from "./api/feature.ts";
import type { Tool } from "./api/tool.ts";
import { auth } from "./auth/index.ts";
import { dashboard } from "./dashboard/index.ts";
import { doctor } from "./doctor/index.ts";
import { humanReview } from "./human-review/index.ts";
import { jobs } from "./jobs/index.ts";
import { merge } from "./merge/index.ts";
import { monitor } from "./monitor/index.ts";
import { notify } from "./notify/index.ts";
import { review } from "./review/index.ts";
import { githubActions, toolsets } from "./toolsets/index.ts";
import { upgrades } from "./upgrades/index.ts";

export const features: Feature[] = [
  auth,
  monitor,
  review,
  merge,
  upgrades,
  jobs,
  humanReview(githubActions),
  toolsets,
  doctor,
  dashboard,
  notify,
];

export const tools: readonly Tool[] = features.flatMap((feature) => feature.tools ?? []);
