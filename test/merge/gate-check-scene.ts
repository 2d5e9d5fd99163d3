import type { Stack } from "../support/stack.ts";

export const GATE = "pullwire/gate";

interface Run {
  status: string;
  conclusion: string | null;
  details_url: string;
  output: { title: string; summary: string };
}

interface Shown {
  state: string;
  title: string;
  summary: string;
  url: string;
}

/** What Pullwire's App shows on a commit. */
export async function gateOn(
  { alice, sandbox }: Stack,
  { repo, headSha }: { repo: string; headSha: string },
): Promise<Shown | undefined> {
  const query = { check_name: GATE, app_id: sandbox.app.id };
  const found = await alice.rest<{ check_runs: Run[] }>(`GET /repos/${repo}/commits/${headSha}/check-runs`, query);
  const [run] = found.check_runs;

  return run && { state: run.conclusion ?? "pending", ...run.output, url: run.details_url };
}

/** Pullwire's writes of checks and statuses since `clearRequests`. */
export async function gateWrites(stack: Stack): Promise<string[]> {
  const writes = (await stack.requests()).filter(
    ({ method, path }) => method !== "GET" && /\/(check-runs|statuses)/.test(path),
  );

  return writes.map(({ method }) => method);
}

export const ONE_APPROVAL = { type: "pull_request", parameters: { required_approving_review_count: 1 } };

export function requiringGate({ strict = false, appId }: { strict?: boolean; appId?: number } = {}): object {
  const required_status_checks = [{ context: "test" }, { context: GATE, integration_id: appId }];

  return {
    type: "required_status_checks",
    parameters: { strict_required_status_checks_policy: strict, required_status_checks },
  };
}
