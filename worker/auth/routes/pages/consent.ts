import { html } from "hono/html";
import type { Scope } from "../../../core/agent.ts";
import { LOGO, type Markup, page, prose } from "./page.ts";

/** Who is asking. All of it is the asker's own claim, but for `domain` and `returnsTo`. */
export interface Asker {
  name: string;
  domain?: string;
  /** The host or the app that gets the access. Absent for a program on this computer. */
  returnsTo?: string;
  wantsMerge: boolean;
}

export interface Choices {
  name: string;
  scopes: Scope[];
  repos?: string[];
  replace: boolean;
}

interface Consent {
  asker: Asker;
  login: string;
  choices: Choices;
  repos: string[];
  nameIsTaken: boolean;
  mistake?: string;
}

export function consentPage(consent: Consent): Promise<Response> {
  const { asker, login, choices, mistake } = consent;
  const title = `Connect ${asker.name}`;

  const body = html`
    <header>
      <div class="marks" aria-hidden="true">
        <span class="initial">${[...asker.name][0]?.toUpperCase()}</span><span class="wire"></span>${LOGO}
      </div>
      <h1>Connect <bdi>${asker.name}</bdi> to Pullwire</h1>
      <p>It will act on GitHub as <strong>${login}</strong>, with no more rights than you have.</p>
    </header>
    <form class="card" method="post">
      ${mistake && html`<p class="notice" role="alert">${prose(mistake)}</p>`}
      <div>${nameField(consent)}</div>
      <div>${scopeFields(choices, asker)}</div>
      <div>${repoFields(consent)}</div>
      <p class="notice">${provenance(asker)}</p>
      <div class="actions">
        <button class="button primary" name="decision" value="allow">Allow</button>
        <button class="button" name="decision" value="deny" formnovalidate>Cancel</button>
      </div>
    </form>
    <footer>You can change or revoke this agent at any time, on the dashboard.</footer>`;

  return page(title, body, mistake ? 400 : 200);
}

function provenance({ domain, returnsTo }: Asker): Markup {
  const publisher = domain ? html`Published by <strong>${domain}</strong>.` : "Its name is not verified.";

  return html`${publisher} Access goes to <strong>${returnsTo ?? "a program on this computer"}</strong>.
    Continue only if you just started this yourself.`;
}

function choice(input: Markup, label: string | Markup, detail?: string): Markup {
  return html`<label class="choice">${input}<span><strong>${label}</strong>${detail && html`<small>${detail}</small>`}</span></label>`;
}

function box(type: "checkbox" | "radio", name: string, value: string, checked: boolean): Markup {
  return html`<input type="${type}" name="${name}" value="${value}" ${checked && "checked"}>`;
}

function nameField({ login, choices, nameIsTaken }: Consent): Markup {
  const replace = choice(
    box("checkbox", "replace", "yes", choices.replace),
    "Replace my agent of this name",
    "Its old token ends. If it keeps its rights, it keeps its monitors.",
  );

  return html`
    <label class="caption" for="name">Agent name</label>
    <div class="name">${login}/<input id="name" name="name" value="${choices.name}" required maxlength="40" autocomplete="off" spellcheck="false"></div>
    ${nameIsTaken && replace}`;
}

function scopeFields({ scopes }: Choices, { wantsMerge }: Asker): Markup {
  const scope = (name: Scope): Markup => box("checkbox", "scope", name, scopes.includes(name));
  const merge = html`Merge${wantsMerge && html`<span class="tag">Requested</span>`}`;

  return html`
    <fieldset>
      <legend>Permissions</legend>
      ${choice(html`<input type="checkbox" checked disabled>`, "Read", "See pull requests, checks and feedback.")}
      ${choice(scope("write"), "Write", "Monitor, comment, and request and submit reviews.")}
      ${choice(scope("merge"), merge, "Write, and merge what passes the gate without asking you.")}
      <small class="implied">Merge needs Write, so the agent gets that too.</small>
    </fieldset>`;
}

function repoFields({ choices, repos }: Consent): Markup {
  const chosen = new Set(choices.repos?.map((name) => name.toLowerCase()));
  const boxes = repos.map((name) => choice(box("checkbox", "repo", name, chosen.has(name.toLowerCase())), name));

  return html`
    <fieldset>
      <legend>Repositories</legend>
      ${choice(box("radio", "reach", "all", !choices.repos), "All that you can access")}
      ${choice(box("radio", "reach", "some", Boolean(choices.repos)), "Only those you select")}
      <div class="repos">${boxes.length > 0 ? boxes : html`<small>Pullwire knows none of your repositories yet.</small>`}</div>
    </fieldset>`;
}
