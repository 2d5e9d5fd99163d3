import type { Page } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { launchBrowser, signedInPage } from "../support/browser.ts";
import { startStack } from "../support/stack.ts";

const BEFORE =
  "export function total(items) {\n  let sum = 0;\n  for (const item of items) sum += item.price;\n  return sum;\n}\n";
export const AFTER = BEFORE.replace("item.price;", "item.price * item.count;\n  sum = Math.round(sum);");

export const LONG = Array.from({ length: 12 }, (_, index) => `row ${index + 1}\n`).join("");

export function controlsOf(page: Page) {
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  const line = (number: number | string, path = "src/cart.js") =>
    button(`Note on ${typeof number === "string" ? number : `line ${number}`} of ${path}`);

  async function write(text: string, kind?: string) {
    if (kind) await button(kind).click();
    await page.getByLabel(kind === "Modify" ? "Replacement" : "Text of the note").fill(text);
    await button("Done").click();
  }
  async function note(number: number | string, text: string, kind?: string) {
    await line(number).click();
    await write(text, kind);
  }
  async function finish(...names: string[]) {
    await page.getByRole("button", { name: /^Finish/ }).click();
    for (const name of names) await page.getByRole("dialog").getByText(name, { exact: true }).click();
  }

  return { page, button, line, write, note, finish };
}

/** One stack, browser and repository for a file's tests. */
export async function startScreens(baseFiles = {}) {
  const [stack, browser] = await Promise.all([startStack(), launchBrowser()]);
  afterAll(() => Promise.all([browser.close(), stack.close()]));
  const repo = await stack.createRepo({
    files: {
      "src/cart.js": BEFORE,
      "long.txt": LONG,
      "old name.md": "# Notes\n",
      "run.bat": "one\r\ntwo\r\n",
      ...baseFiles,
    },
  });

  /** Any error in the page, a refusal by its Content-Security-Policy included, fails the test. */
  async function visit(url: string, options = {}) {
    const page = await signedInPage(browser, stack, "alice", { ...options, path: "/health" });
    const errors: string[] = [];
    page.on("pageerror", ({ message }) => errors.push(message));
    page.on("console", (line) => /Content Security/i.test(line.text()) && errors.push(line.text()));
    onTestFinished(async () => {
      await page.context().close();
      expect(errors).toEqual([]);
    });

    await page.goto(url);
    await page.locator(".diff-row, .confirm").first().waitFor();
    return page;
  }

  async function scene({ tool = "open_code_diff", input = {}, files = {}, options = {}, by = stack.bob } = {}) {
    const pull = await repo.openPull({ by, files: { "src/cart.js": AFTER, ...files } });
    const agent = await stack.agent("alice", { toolsets: "all" });
    const opened = await agent.call(tool, { args: pull.url, ...input });
    const page = await visit(String(opened.url), options);

    const list = (what: string) => stack.bob.rest(`GET /repos/${repo.name}/pulls/${pull.number}/${what}`);
    const result = () => agent.call("pr_wait", { launchId: opened.launchId });
    return { pull, agent, opened, result, list, ...controlsOf(page) };
  }

  return { stack, repo, visit, scene };
}
