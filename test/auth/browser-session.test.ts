import { once } from "node:events";
import { createServer } from "node:http";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { launchBrowser, noBrowser, personHeaders, signedInPage, signInLink } from "../support/browser.ts";
import { startStack } from "../support/stack.ts";

const stack = await startStack();
afterAll(() => stack.close());

const statusAs = async (headers) => (await fetch(`${stack.url}/api/me`, { headers })).status;

test.for(["alice", "bob"])("a second link, for %s, ends the session whose cookie it replaces", async (login) => {
  const first = await personHeaders(stack, "alice");
  const answer = await fetch(await signInLink(stack, login), { headers: first, redirect: "manual" });
  const second = { ...first, cookie: answer.headers.getSetCookie()[0].split(";")[0] };
  expect(await statusAs(second)).toBe(200);

  await fetch(`${stack.url}/api/sign-out`, { method: "POST", headers: second });

  expect([await statusAs(first), await statusAs(second)]).toEqual([401, 401]);
});

describe.skipIf(noBrowser)("in a browser, beside another local server", () => {
  let browser: Browser;

  beforeAll(async () => {
    browser = await launchBrowser();
    await (await stack.createRepo()).openPull();
    await stack.settle();

    return () => browser.close();
  });

  const live = (page) => page.getByRole("status").filter({ hasText: "Live" }).waitFor();

  /** Goes from this page to a server on another port, and gives the headers that it received. */
  async function visitNeighbour(page) {
    const neighbour = createServer((_request, response) => response.end("Hello."));
    await once(neighbour.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => neighbour.close().closeAllConnections());

    const url = `http://127.0.0.1:${neighbour.address().port}/`;
    const [[request]] = await Promise.all([once(neighbour, "request"), page.evaluate(`location.assign("${url}")`)]);
    await page.waitForURL(url);

    return request.headers;
  }

  test("that server can use nothing that it is sent, and the pages and their sockets work", async () => {
    const page = await signedInPage(browser, stack, "alice");
    await live(page);
    await page.goto(`/authorize/cli?port=2000&name=cli&challenge=${"c".repeat(43)}`);
    await page.getByRole("button", { name: "Allow" }).waitFor();

    const { cookie, referer } = await visitNeighbour(page);
    const replayed = { cookie, origin: stack.url };
    expect(referer).toBeUndefined();
    expect(await page.evaluate("localStorage.length")).toBe(0);
    expect(await statusAs(replayed)).toBe(401);

    const asNavigation = await fetch(`${stack.url}/api/me`, { headers: { ...replayed, accept: "text/html" } });
    expect(await asNavigation.text()).not.toContain("alice");

    await page.goto("/");
    await live(page);
  });

  test("a second link ends the first session there too", async () => {
    const page = await signedInPage(browser, stack, "alice");
    const asked = await page.waitForRequest(/\/api\/dashboard/);
    const first = await asked.allHeaders();
    expect(await statusAs(first)).toBe(200);

    await page.goto(await signInLink(stack, "bob"));
    await live(page);

    expect(await statusAs(first)).toBe(401);
  });

  test("a cookie that would work by itself is exchanged at the first visit", async () => {
    const [name, value] = (await personHeaders(stack, "alice")).cookie.split("=");
    const page = await browser.newPage();
    await page.context().addCookies([{ name, value, url: stack.url }]);

    await page.goto(stack.url);
    await live(page);

    expect(await statusAs({ cookie: (await visitNeighbour(page)).cookie })).toBe(401);
  });
});
