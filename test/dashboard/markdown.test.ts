import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { blocker, Scene } from "../review/scene.ts";
import { launchBrowser, noBrowser, signedInPage } from "../support/browser.ts";
import { startStack } from "../support/stack.ts";
import { expectUsable } from "../support/usable.ts";

const DESCRIPTION = `<!-- Say what changed,

and why. -->
## Round the total

Fixes **rounding** in \`total()\` of main.py, ~~twice~~.
See [the issue](../issues/7) and https://example.com/spec. Thanks, @&#8203;octocat.

- [x] Tests
- [ ] Docs
  1. The guide

> [!WARNING]
> Prices change by a cent.

| Case | Before | After | Why the two figures differ | Function |
| :-- | --: | --: | --- | --- |
| \`a \\| b\` | 1.005 | 1.01 | Half up | \`roundHalfAwayFromZeroToCents\` |

\`\`\`html
<!-- shown --> <b>as code</b>
\`\`\`

<details>
<summary>The <b>log</b></summary>

All *passed*.

</details>

![The cart](https://example.com/cart.png) [![CI](https://example.com/badge.svg)](https://example.com/ci)
`;

describe.skipIf(noBrowser)("Markdown", async () => {
  if (noBrowser) return test.skip("needs Chromium");

  const [stack, browser] = await Promise.all([startStack(), launchBrowser()]);
  afterAll(() => Promise.all([browser.close(), stack.close()]));

  /** An error in the page, or a request that would leave the server, fails the test. */
  async function visit(path, options = {}) {
    const page = await signedInPage(browser, stack, "alice", { ...options, path: "/health" });
    const faults = [];
    page.on("pageerror", ({ message }) => faults.push(message));
    page.on("console", (line) => /Content Security/i.test(line.text()) && faults.push(line.text()));
    await page.route(
      (url) => url.origin !== stack.url,
      (route) => faults.push(route.request().url()) && route.abort(),
    );
    onTestFinished(async () => {
      await page.context().close();
      expect(faults).toEqual([]);
    });

    await page.goto(path);
    return page;
  }

  const pathOf = (pull) => `/pull/${pull.repo}/${pull.number}`;
  const repo = await stack.createRepo();

  async function described(body, options?) {
    const pull = await repo.openPull({ body });
    const page = await visit(pathOf(pull), options);

    return { pull, page, shown: page.getByRole("region", { name: "Description" }).locator(".markdown") };
  }

  const linksIn = (shown) => shown.locator("a").evaluateAll((links) => links.map((a) => [a.textContent, a.href]));

  test("a description reads as it does on GitHub, with a link in place of each image", async () => {
    const phone = { viewport: { width: 375, height: 800 }, colorScheme: "dark" };
    const { pull, page, shown } = await described(DESCRIPTION, phone);
    await shown.waitFor();

    expect(await shown.innerText()).toMatch(/^Round the total\s+Fixes rounding in total\(\).*\nSee.*@octocat\./);
    expect(await shown.locator("pre").innerText()).toBe("<!-- shown --> <b>as code</b>\n");
    expect(await shown.getByRole("checkbox").evaluateAll((all) => all.map((box) => box.checked))).toEqual([
      true,
      false,
    ]);
    expect(await shown.locator("blockquote").innerText()).toMatch(/^Warning\s+Prices/);
    expect(await shown.getByRole("cell").first().innerText()).toBe("a | b");
    expect(await linksIn(shown)).toEqual([
      ["the issue", new URL("../issues/7", pull.url).href],
      ["https://example.com/spec", "https://example.com/spec"],
      ["Image: The cart", "https://example.com/cart.png"],
      ["Image: CI", "https://example.com/ci"],
    ]);

    expect(await shown.getByText("All passed.").isVisible()).toBe(false);
    await shown.locator("summary").press("Enter");
    await shown.getByText("All passed.").waitFor();
    await expectUsable(page);
  });

  test("HTML keeps its text, and nothing that could act, load or pose as the page", async () => {
    const { shown } = await described(
      [
        '<div id="app" class="dialog" style="position:fixed" onclick="document.title=1">one</div></div></main>',
        "<script>document.title = 1</script><style>* { display: none }</style>",
        '<form action="/sign-out"><input name="a"><button>two</button></form><iframe src="/health"></iframe>',
        '<svg><a href="javascript:void 0">three</a></svg> <a href=" JaVa&#9;Script:void 0">four</a>',
        '<img src="data:image/gif;base64,R0lG" onerror="document.title=1"><video src="/icon.svg"></video> a&#x202e;b',
      ].join("\n\n"),
    );
    await shown.waitFor();

    const tags = (await shown.innerHTML()).match(/<\w[^>]*>/g);
    expect(new Set(tags)).toEqual(new Set(["<div>", "<p>", '<span class="image">', '<span class="unseen">']));
    expect(await shown.innerText()).toMatch(/^one\s+two\s+three four\s+Image aU\+202Eb$/);
  });

  test("a description that was cut inside a comment says so, and one of only comments is not shown", async () => {
    const { pull, shown } = await described(`Start\n\n<!-- ${"x".repeat(5000)} -->`);
    await shown.getByText(/^\d+ more characters on GitHub$/).waitFor();

    await pull.update({ body: "<!-- What? -->\n\n<!-- Why? -->\n" });
    await shown.waitFor({ state: "detached" });
  });

  test("a review and its findings are rendered, and what is too deep or too large is shown as written", async () => {
    const scene = await Scene.open(stack);
    const extremes = [
      `${">".repeat(1400)} deep`,
      `${"- ".repeat(700)}deep`,
      `${"<b><i>".repeat(200)}deep`,
      `${"|a".repeat(150)}\n${"|-".repeat(150)}${"\nx".repeat(400)}`,
    ];
    const findings = [
      { ...blocker("plain"), evidence: "It gives `NaN`.", remediation: "```suggestion\nreturn 0;\n```" },
      ...extremes.map((evidence, index) => ({ ...blocker(`extreme-${index}`), evidence })),
    ];
    await scene.review(await scene.reviewer("bob"), "request-changes", findings);

    const page = await visit(pathOf(scene.pull));
    await page.getByText("Fault plain").click();
    await page.locator(".finding code", { hasText: "NaN" }).waitFor();

    expect(await page.locator(".finding pre").innerText()).toBe("Suggested change\nreturn 0;\n");
    await expect.poll(() => page.locator(".as-written").allTextContents()).toEqual(extremes);
  });

  test("the parser is fetched only where there is Markdown, and without it the text is shown as written", async () => {
    await repo.openPull({ title: "Lazy", body: "Some **words**" });
    const page = await visit("/health");
    let asked = 0;
    await page.route("**/assets/render-*", (route) => ++asked && route.abort());

    await page.goto("/?q=Lazy");
    const row = page.getByRole("link", { name: "Lazy" });
    await row.waitFor();
    expect(asked).toBe(0);

    await row.click();
    await page.getByText("Some **words**").waitFor();
    expect(asked).toBe(1);
  });

  test("a thread is rendered, but a confirmation shows every character", async () => {
    const body = "Use **this** `code`. <!-- hidden -->\n\n```suggestion\n```";
    const pull = await repo.openPull({ by: stack.bob, files: { "cart.js": "one\n" } });
    await pull.as(stack.carol).thread({ path: "cart.js", line: 1, body });
    const agent = await stack.agent("alice", { toolsets: "all" });

    const page = await visit((await agent.call("open_code_diff", { args: pull.url })).url);
    await expect
      .poll(() => page.locator(".thread .markdown").innerText())
      .toMatch(/^Use this code\.\s+Suggested change: delete these lines$/);

    const review = { ...pull.ref, commitId: pull.headSha, verdict: "comment", body };
    await page.goto((await agent.call("submit_pr_review", review)).url);
    expect(await page.locator(".passage p").innerText()).toBe(body);
  });
});
