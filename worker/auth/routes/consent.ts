import type { Context } from "hono";
import type { Authenticated } from "../../api/feature.ts";
import { checked } from "../../api/http-input.ts";
import { SCOPES, unusedName } from "../../core/agent.ts";
import { isProblem } from "../../core/problem.ts";
import { accountOf } from "../../durable/env.ts";
import type { IssuedToken } from "../contract.ts";
import { callOf } from "./authenticate.ts";
import { mint, tokenRequest } from "./mint.ts";
import { type Asker, type Choices, consentPage } from "./pages/consent.ts";

/** Something that asks a person for an agent: an MCP host, or the command line. */
export interface Application {
  asker: Asker;
  /** `merge` is ignored here. Only the person ticks it. */
  suggested: Choices;
  /** Each gives the URL that takes the answer back to the asker. */
  allow(issued: IssuedToken): Promise<string>;
  deny(): string;
}

/** Shows the consent page, or takes its form. */
export async function askConsent(c: Context<Authenticated>, application: Application): Promise<Response> {
  const { asker, suggested } = application;
  const { agent: person } = c.var.caller;
  const account = accountOf(c.env, person);
  const taken = new Set((await account.agents.all()).map(({ agent }) => agent.name));

  const show = async (choices: Choices, mistake?: string): Promise<Response> => {
    const visible = (await account.access.visible(person.name)).map(({ repo }) => repo.name);
    const nameIsTaken = taken.has(choices.name.trim().toLowerCase());
    return consentPage({ asker, login: person.login, choices, repos: visible.sort(), nameIsTaken, mistake });
  };

  if (c.req.method !== "POST") {
    const name = suggested.replace ? suggested.name : unusedName(suggested.name, taken);
    return show({ ...suggested, name, scopes: suggested.scopes.filter((scope) => scope !== "merge") });
  }

  const form = new URLSearchParams(await c.req.text());
  if (form.get("decision") !== "allow") return c.redirect(application.deny(), 303);

  const choices = choicesOf(form);
  try {
    return c.redirect(await application.allow(await mint(callOf(c, "write"), checked(tokenRequest, choices))), 303);
  } catch (error) {
    if (!isProblem(error, "input", "not-found")) throw error;
    return show(choices, error.message);
  }
}

function choicesOf(form: URLSearchParams): Choices {
  return {
    name: form.get("name") ?? "",
    scopes: SCOPES.filter((scope) => scope === "read" || form.getAll("scope").includes(scope)),
    repos: form.get("reach") === "all" ? undefined : form.getAll("repo"),
    replace: form.has("replace"),
  };
}
