import { html } from "hono/html";

type Html = ReturnType<typeof html>;

function page(title: string, content: Html): Html {
  return html`<!doctype html>
<html lang="en">
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>${title}</title>
  <style>
    :root { color-scheme: light dark }
    body { font: 1rem/1.5 system-ui; max-width: 32rem; margin: 4rem auto; padding: 0 1rem }
    input, button { font: inherit }
  </style>
  <main><h1>${title}</h1>${content}</main>
</html>`;
}

export function ownerPage(state: string): Html {
  return page(
    "Who will own the GitHub App?",
    html`<form>
    <input type="hidden" name="state" value="${state}">
    <p><label>Organisation <input name="org" autofocus autocapitalize="off"></label> <button>Continue</button></p>
    <p>Leave it empty for your personal account. Then only you can sign in.</p>
  </form>`,
  );
}

/** GitHub takes a manifest only as a form that the person's browser posts. */
export function handOverPage(action: string, manifest: object): Html {
  return page(
    "Create the GitHub App",
    html`<form method="post" action="${action}">
    <input type="hidden" name="manifest" value="${JSON.stringify(manifest)}">
    <button>Continue to GitHub</button>
  </form>
  <script>document.forms[0].submit()</script>`,
  );
}

export function createdPage(): Html {
  return page(
    "The App is created",
    html`<p>Its install page opens once the Worker has the key. You can close this tab.</p>`,
  );
}
