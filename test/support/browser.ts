import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import type { Stack } from "./stack.ts";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
const ADVICE = "The browser tests need Chromium on PATH (`apt install chromium`), or its path in CHROMIUM.";

const executablePath =
  process.env.CHROMIUM ??
  (process.env.PATH ?? "")
    .split(delimiter)
    .flatMap((directory) => NAMES.map((name) => join(directory, name)))
    .find(existsSync);

/** For `describe.skipIf`. Under CI a missing browser is a failure instead. */
export const noBrowser = !executablePath && !process.env.CI;
if (noBrowser) console.warn(`Skipping. ${ADVICE}`);

export function launchBrowser(): Promise<Browser> {
  if (!executablePath) throw new Error(ADVICE);

  return chromium.launch({ executablePath });
}

/** A one-time link, as `pullwire dashboard` gets it. */
export async function signInLink(stack: Stack, login: string, next?: string): Promise<string> {
  const response = await fetch(`${stack.url}/api/sign-in-links`, {
    method: "POST",
    headers: { authorization: `GitHub ${stack.actor(login).token}` },
    body: JSON.stringify({ next }),
  });

  const text = await response.text();
  if (!response.ok) throw new Error(text);
  return JSON.parse(text).url;
}

/** The headers that a signed-in page sends, for tests that need no browser. */
export async function personHeaders(stack: Stack, login: string): Promise<{ cookie: string; origin: string }> {
  const response = await fetch(await signInLink(stack, login), { redirect: "manual" });

  return { cookie: response.headers.getSetCookie()[0]?.split(";")[0] ?? "", origin: stack.url };
}

/** A page with cookies of its own, signed in and at `path`. */
export async function signedInPage(
  browser: Browser,
  stack: Stack,
  login: string,
  { path, ...options }: BrowserContextOptions & { path?: string } = {},
): Promise<Page> {
  const context = await browser.newContext({ baseURL: stack.url, ...options });
  const page = await context.newPage();
  await page.goto(await signInLink(stack, login, path));

  return page;
}

/** What `page.request` needs beside the page's cookie. The page must be one of Pullwire's. */
export function pageHeaders(page: Page): Promise<Record<string, string>> {
  return page.evaluate("({ 'pullwire-page-key': localStorage.getItem('pullwire-page-key') })");
}
