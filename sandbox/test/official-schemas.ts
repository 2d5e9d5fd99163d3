import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { Ajv } from "ajv";
import addFormats from "ajv-formats";
import type { WebhookEvent } from "../index.ts";

type Operation = { responses: Record<string, { $ref?: string; content?: Record<string, unknown> }> };
type Description = { paths: Record<string, Record<string, Operation>>; webhooks: Record<string, unknown> };

const ajv = new Ajv({
  strict: false,
  allErrors: true,
  validateSchema: false,
  inlineRefs: false,
  logger: false,
  code: { optimize: false },
});
addFormats(ajv);
// GitHub's own bots have addresses such as `1+dependabot[bot]@…`, which the strict format refuses.
ajv.addFormat("email", /^\S+@\S+$/);

/** Ajv takes OpenAPI's `nullable` only beside a `type`, and then not for an `enum`. */
function spellOutNullable(_: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null || !("nullable" in value)) return value;

  const { nullable, ...schema } = value;
  return nullable === true ? { anyOf: [{ type: "null" }, schema] } : schema;
}

function load(name: string): Description {
  const path = createRequire(import.meta.url).resolve(`@octokit/${name}/generated/api.github.com.json`);
  const description = JSON.parse(readFileSync(path, "utf8"), spellOutNullable);
  // The description asks that an installation's account be a user and an enterprise at once.
  description.components.schemas.installation.properties.account = { $ref: "#/components/schemas/simple-user" };
  ajv.addSchema({ paths: description.paths, webhooks: description.webhooks, components: description.components }, name);
  return description;
}

const rest = load("openapi");
load("openapi-webhooks");

/** Literal segments win over parameters, and a ref or a path may hold slashes. */
const routes = Object.keys(rest.paths)
  .map((template) => ({
    template,
    literal: template.replaceAll(/\{.*?\}/g, "").length,
    pattern: new RegExp(
      `^${template.replaceAll(/\{(ref|path|branch|basehead)\}/g, ".+").replaceAll(/\{.*?\}/g, "[^/]+")}$`,
    ),
  }))
  .sort((a, b) => b.literal - a.literal);

const JSON_BODY = "content/application~1json/schema";

function problems(pointer: string, value: unknown): string[] {
  const validate = ajv.getSchema(pointer);
  if (!validate) return [`there is no schema at ${pointer}`];
  return validate(value)
    ? []
    : (validate.errors ?? []).map(({ instancePath, message }) => `${instancePath} ${message}`);
}

/** How a successful reply departs from GitHub's description of its route. */
export function replyProblems(method: string, path: string, status: number, body: unknown): string[] {
  const verb = method.toLowerCase();
  const route = routes.find(
    ({ template, pattern }) => pattern.test(path.replace(/\?.*/, "")) && rest.paths[template]?.[verb],
  );
  const response = route && rest.paths[route.template]?.[verb]?.responses[status];
  if (!response) return [`GitHub does not answer ${status} here`];
  if (status === 204) return [];

  const own = `#/paths/${encodeURIComponent(route.template.replaceAll("/", "~1"))}/${verb}/responses/${status}`;
  return problems(`openapi${response.$ref ?? own}/${JSON_BODY}`, body);
}

export function webhookProblems({
  name,
  action,
  payload,
}: Pick<WebhookEvent, "name" | "action" | "payload">): string[] {
  const key = [name, action].filter(Boolean).join("-").replaceAll("_", "-");

  // The description of webhooks is older than stacks, which that of REST has.
  const pointer =
    key === "pull-request-stacked"
      ? `openapi#/components/schemas/webhook-${key}`
      : `openapi-webhooks#/webhooks/${key}/post/requestBody/${JSON_BODY}`;
  return problems(pointer, payload).map((problem) => `${key}: ${problem}`);
}
