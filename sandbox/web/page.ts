import { html } from "hono/html";
import type { Request } from "../rest/request.ts";

type Html = ReturnType<typeof html>;

export function webPage(c: Request, title: string, content: Html): Response | Promise<Response> {
  return c.html(html`<!doctype html>
<html lang="en">
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>${title}</title>
  <style>body { font: 1rem/2 system-ui; max-width: 32rem; margin: 4rem auto } button { font: inherit } label { display: block }</style>
  <main><h1>${title}</h1>${content}</main>
</html>`);
}

/** Redirects to `target` with the defined parameters added. */
export function sendBack(c: Request, target: string, parameters: Record<string, string | undefined>): Response {
  const url = new URL(target);
  for (const [name, value] of Object.entries(parameters)) if (value !== undefined) url.searchParams.set(name, value);
  return c.redirect(url.href);
}

/** The query string, overlaid by a form or JSON body. */
export async function submitted(c: Request): Promise<unknown> {
  const isJson = c.req.header("content-type")?.includes("json");
  return { ...c.req.query(), ...(isJson ? await c.req.json<object>() : await c.req.parseBody()) };
}
