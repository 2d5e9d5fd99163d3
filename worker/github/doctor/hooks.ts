import { z } from "zod";
import { type Config, githubUrl } from "../../core/config.ts";
import { unless } from "../../core/problem.ts";
import type { RepoRef } from "../../core/reference.ts";
import type { Attempt, PlainHook } from "../../doctor/rules/webhooks.ts";
import { asApp } from "../app.ts";
import { type GitHub, repoParams } from "../client.ts";
import { maybe, time } from "../graphql.ts";

const PAGE = { per_page: 100 };

const attemptsSchema = z.array(
  z
    .object({ delivered_at: time, event: z.string(), status_code: z.number(), repository_id: maybe(z.number()) })
    .transform<Attempt>(({ delivered_at, event, status_code, repository_id }) => ({
      at: delivered_at,
      event,
      statusCode: status_code,
      repoId: repository_id,
    })),
);

const hooksSchema = z.array(
  z.object({
    id: z.number(),
    active: z.boolean(),
    events: z.array(z.string()),
    config: z.object({ url: z.string().optional() }),
  }),
);

export async function listAppAttempts(config: Config): Promise<Attempt[]> {
  const response = await unless(["not-found"], asApp(config).request("GET /app/hook/deliveries", PAGE));

  return attemptsSchema.parse(response?.data ?? []);
}

/** The repository's or its owner's webhook that sends to `url`. Only an admin's token can see one. */
export async function findPlainHook(
  config: Config,
  github: GitHub,
  repo: RepoRef,
  url: string,
): Promise<PlainHook | undefined> {
  const { owner } = repoParams(repo);
  const places = [
    { api: `/repos/${repo.name}/hooks`, web: `/${repo.name}`, onOrganization: false },
    { api: `/orgs/${owner}/hooks`, web: `/organizations/${owner}`, onOrganization: true },
  ];

  for (const { api, web, onOrganization } of places) {
    const listed = await unless(["not-found", "forbidden"], github.request(`GET ${api}`, PAGE));
    const hook = hooksSchema.parse(listed?.data ?? []).find((one) => one.config.url === url);
    if (!hook) continue;

    const { data } = await github.request(`GET ${api}/${hook.id}/deliveries`, PAGE);
    return {
      onOrganization,
      active: hook.active,
      events: hook.events,
      settingsUrl: `${githubUrl(config).origin}${web}/settings/hooks/${hook.id}`,
      attempts: attemptsSchema.parse(data),
    };
  }

  return undefined;
}
