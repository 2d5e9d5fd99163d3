import { AxeBuilder } from "@axe-core/playwright";
import { describe, expect, test } from "vitest";
import { noBrowser } from "../support/browser.ts";
import { AFTER, LONG, startScreens } from "./screen.ts";

describe.skipIf(noBrowser)("the review screen", async () => {
  if (noBrowser) return test.skip("needs Chromium");

  const { stack, visit, scene } = await startScreens();

  test("each kind of note, in each kind of place, comes back to the agent with its code", async () => {
    const { opened, agent, page, button, line, write, note, finish, result } = await scene();
    expect(opened).toMatchObject({ status: "opened", url: `${stack.url}/review/${opened.launchId}` });
    await page.locator(".hljs-keyword", { hasText: "export" }).waitFor();

    await line(3).dragTo(line(4));
    await write("  return sumOf(items);", "Modify");
    await note("old line 3", "Why did this go?", "Discuss");
    await note(2, "Use reduce.");
    await button("Note on src/cart.js").click();
    await write("Add a test.");
    await button("Note on the whole change").click();
    await write("Nearly there.");

    const waiting = result();
    await finish("Send to your agent");
    await page.getByLabel("Anything to do next?").fill("Then push.");
    await button("Send 5 notes").click();

    const { status, notes, messages, prompt } = await waiting;
    const path = "src/cart.js";
    expect({ status, messages }).toEqual({ status: "notes", messages: ["Then push."] });
    expect(notes).toEqual([
      { kind: "COMMENT", body: "Nearly there." },
      { kind: "COMMENT", path, body: "Add a test." },
      { kind: "COMMENT", path, side: "RIGHT", line: 2, body: "Use reduce." },
      { kind: "MODIFY", path, side: "RIGHT", startLine: 3, line: 4, body: "", replacement: "  return sumOf(items);" },
      { kind: "DISCUSS", path, side: "LEFT", line: 3, body: "Why did this go?" },
    ]);
    expect(prompt).toMatch(/COMMENT: answer.*\n- MODIFY: apply this exact.*\n- DISCUSS: answer in prose/);
    expect(prompt).toContain(
      "item.count;\n  sum = Math.round(sum);\n```\n\nReplace these lines with:\n```\n  return sumOf(items);\n```",
    );

    const event = await agent.next(({ kind }) => kind === "launch");
    expect(event).toMatchObject({ ref: opened.launchId, text: expect.not.stringMatching(/reduce|push/) });
    await page.getByText("You can close this tab").waitFor();
  });

  test.each([
    ["Approve", "approved"],
    ["Close without a verdict", "closed"],
  ])("without notes, %s gives %s", async (choice, status) => {
    const { page, line, finish, result } = await scene();
    await line(2).click();
    await page.keyboard.press("Escape");
    await finish("Send to your agent", choice);

    expect(await result()).toMatchObject({ status, notes: [] });
  });

  test("a discussion pauses the review, which goes on at the new head and is posted without it", async () => {
    const { pull, agent, page, note, finish, result, list } = await scene();
    await note(2, "  let sum = 0n;", "Modify");
    await note(4, "Rounding loses cents.");
    await note(3, "Can count be missing?", "Discuss");
    await finish("Discuss first");

    const { status, notes, prompt, continuation } = await result();
    expect({ status, notes }).toMatchObject({ status: "discuss", notes: [{ body: "Can count be missing?" }] });
    expect(prompt).toMatch(new RegExp(`ask whether they want to continue.*${continuation}"}.$`));

    await pull.push({ "src/cart.js": `// In cents.\n${AFTER.replace("  sum = Math.round(sum);\n", "")}` });
    const resumed = agent.call("open_code_diff", { continuation });
    await page.getByText("these lines are gone").waitFor();
    await page.getByRole("article", { name: "Modify on line 3" }).waitFor();
    expect(await page.getByText("Can count be missing?").count()).toBe(0);

    await note(1, "Is that so everywhere?", "Discuss");
    expect(await list("reviews")).toEqual([]);
    await finish("Request changes", "Post review");

    expect(await resumed).toMatchObject({ status: "posted", notes: [{ body: "Is that so everywhere?" }] });
    const [reviews, comments] = [await list("reviews"), await list("comments")];
    expect(reviews).toMatchObject([
      { state: "CHANGES_REQUESTED", commit_id: pull.headSha, body: expect.stringMatching(/Math\.round.*loses cents/s) },
    ]);
    expect(comments).toMatchObject([{ line: 3, body: expect.stringContaining("```suggestion\n  let sum = 0n;\n```") }]);
    expect(JSON.stringify([reviews, comments])).not.toMatch(/missing\?|everywhere/);
  });

  test("the person can take a paused review back, and load new commits into it", async () => {
    const { pull, page, button, note, finish } = await scene();
    await note(2, "Why zero?", "Discuss");
    await finish("Discuss first");
    await pull.push({ "src/cart.js": `// In cents.\n${AFTER}` });

    await button("Resume review").click();
    await button("Load them").click();
    expect(await page.getByRole("article", { name: "Discuss on line 3" }).textContent()).toContain("Why zero?");
  });

  test("polished wording is shown against the original, and posted only once confirmed", async () => {
    const { agent, page, button, note, finish, result, list } = await scene();
    await note(4, "this is daft");
    await note(2, "meh");
    await finish("Polish the wording");

    const { review } = await result();
    const comments = [{ ...review.comments[1], body: "this is <b>surprising</b>" }];
    const submitted = agent.call("submit_pr_review", { ...review, verdict: "approve", comments });
    await page.getByRole("link", { name: "Compare and confirm" }).click();

    await page.getByText('Approve, changed by your agent from "Comment"').waitFor();
    expect(await page.locator(".comparison p").allInnerTexts()).toEqual([
      "this is daft",
      "this is <b>surprising</b>",
      "meh",
      "Nothing: your agent left this out.",
    ]);
    expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
    expect(await list("reviews")).toEqual([]);

    await button("Post approval").click();
    expect(await submitted).toMatchObject({ status: "posted" });
    expect(await result()).toMatchObject({ status: "posted", verdict: "approve" });
    expect(await list("comments")).toMatchObject([{ body: expect.stringContaining("this is <b>surprising</b>") }]);
  });

  test("a draft survives a reload with no network, and two tabs add to each other", async () => {
    const { opened, page, line, finish, result } = await scene();
    await page.route("**/draft", (route) => route.abort());
    await line(2).click();
    await page.keyboard.type("Half a thou");
    await page.getByText("only in this tab").waitFor();
    await page.reload();
    await page.getByText("Half a thou").waitFor();
    await page.unroute("**/draft");

    const second = await visit(opened.url);
    await second.getByText("Half a thou").waitFor();
    await second.keyboard.press("w");
    await second.getByLabel("Text of the note").fill("From the other tab");
    await page.getByText("From the other tab").waitFor();

    await finish("Send to your agent", "Send 2 notes");
    expect((await result()).notes).toHaveLength(2);
  });

  test("no slip loses a note: a new head, a change of kind, leaving unsaved, or closing", async () => {
    const { pull, agent, opened, page, button, line, finish, result } = await scene();
    await line(2).click();
    await button("Modify").click();
    await page.keyboard.type(" // in");
    await page.getByText("Saved", { exact: true }).waitFor();

    await pull.push({ "src/cart.js": `// Totals.\n${AFTER}` });
    await agent.call("open_code_diff", { continuation: opened.launchId, timeoutSeconds: 0 });
    await page.evaluate(() => dispatchEvent(new Event("focus")));
    await page.getByText("// Totals.").waitFor();
    await page.route("**/draft", (route) => route.abort());
    await page.keyboard.type(" cents");
    await button("Comment").click();
    await button("Done").click();

    const asked = page.waitForEvent("dialog");
    await page.close({ runBeforeUnload: true });
    await (await asked).dismiss();
    await page.unroute("**/draft");

    await finish("Send to your agent", "Close without a verdict");
    await button("Discard 1 note and close").waitFor();
    await button("Send 1 note").click();
    expect((await result()).notes).toMatchObject([
      { kind: "MODIFY", line: 3, replacement: "  let sum = 0; // in cents" },
    ]);
  });

  test("a whole review can be made with the keys that ? lists", async () => {
    const { page, button, result } = await scene({ files: { "z.txt": "last\n" } });
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };

    await press("?");
    await page.getByRole("dialog").getByText("Mark seen, and go on").waitFor();
    await press("Escape");
    await page.getByRole("dialog").waitFor({ state: "hidden" });

    await press("s", "]", "Shift+J", "d");
    await page.keyboard.type("Both?");
    await press("Escape", "k", "h", "c");
    await page.keyboard.type("Old side");
    await press("Control+Enter", "Shift+N", "x");
    await page.getByText("Old side").waitFor({ state: "hidden" });
    await press("z", "v");
    await page.getByText("1 of 2 seen").waitFor();

    await press("Control+f");
    await page.keyboard.type("ROUND");
    await page.locator("[data-selected]", { hasText: "Math.round" }).waitFor();
    await press("Escape", "Control+Enter");
    await button("Send to your agent").press("Enter");
    await button("Send 2 notes").press("Enter");

    expect((await result()).notes).toMatchObject([
      { kind: "DISCUSS", side: "RIGHT", startLine: 3, line: 4, body: "Both?" },
      { kind: "COMMENT", side: "LEFT", line: 3, body: "Old side" },
    ]);
  });

  test("odd files, threads and prefilled notes show as they are, to everyone", async () => {
    const files = {
      "old name.md": null,
      "größe neu.md": "# Notes\n",
      "run.bat": "one\r\n2\r\n",
      "logo.png": "\0PNG",
      "page.html": "<script>alert('日本')</script>\u202e\n",
    };
    const comments = [
      { path: "run.bat", line: 2, body: "A digit", replacement: "two" },
      { path: "run.bat", line: 99, body: "Nowhere" },
    ];
    const { pull, opened, page } = await scene({
      files,
      input: { comments },
      options: { viewport: { width: 1280, height: 1400 } },
    });
    await pull.as(stack.carol).thread({ path: "src/cart.js", line: 4, body: "Seen on GitHub" });
    await page.getByText("Seen on GitHub").waitFor();

    expect(opened.unmatched).toEqual([expect.stringContaining("comments[1]")]);
    const text = await page.locator(".diff-rows").textContent();
    for (const shown of [
      "old name.md → größe neu.md",
      "A binary file",
      "CRLF",
      "A digit",
      "<script>alert('日本')</script>U+202E",
    ]) {
      expect(text).toContain(shown);
    }
    expect(text).not.toContain("U+000D");

    for (const colorScheme of ["light", "dark"] as const) {
      await page.emulateMedia({ colorScheme });
      const { violations } = await new AxeBuilder({ page }).analyze();
      expect(violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`))).toEqual([]);
    }
  });

  test("the lines between a pull request's changes can be shown", async () => {
    const { page, button } = await scene({ files: { "long.txt": `top\n${LONG.replace("row 12", "end")}` } });
    await button("Show 5 unchanged lines").click();

    const shown = page.locator("[data-type=context]");
    await expect.poll(() => shown.allTextContents()).toEqual(["row 4", "row 5", "row 6", "row 7", "row 8"]);
    expect(
      await shown
        .first()
        .locator("[data-number]")
        .evaluateAll((all) => all.map((one) => one.dataset.number)),
    ).toEqual(["4", "5"]);
  });

  test("a story on a phone shows the agent's steps, each with its tests, and then the rest", async () => {
    const { page, button, line, finish } = await scene({
      tool: "open_code_diff_story",
      files: { "test/cart.test.js": "check();\n", "a.md": "Hello\n" },
      input: { steps: [{ text: "Prices count quantities.", files: ["src/cart.js"] }] },
      options: { viewport: { width: 375, height: 900 }, hasTouch: true },
    });

    await expect
      .poll(() => page.locator(".step-header, .diff-rows .file-name strong").allTextContents())
      .toEqual([
        "Step 1 of 2Prices count quantities.",
        "cart.js",
        "cart.test.js",
        "Step 2 of 2 · not in your agent's walk",
        "a.md",
      ]);
    await finish();
    await button("Back to the code").tap();
    await line(2).tap();
    await line(4).tap();
    await page.getByRole("form").getByText("lines 2–4").waitFor();
    expect(await page.locator(".review, .diff").evaluateAll((all) => all.map((one) => one.scrollWidth))).toEqual([
      375, 375,
    ]);
  });

  test("of 20,000 lines it draws only those on screen, and opens at the range that was asked for", async () => {
    const agent = await stack.agent("alice", { toolsets: "human" });
    const text = Array.from({ length: 20_000 }, (_, index) => `const line${index + 1} = true;\n`).join("");
    const page = await visit(
      (await agent.call("open_code", { path: "big.ts", range: "15000-15001", uploads: [{ path: "big.ts", text }] }))
        .url,
    );

    await expect
      .poll(() => page.locator("[data-selected] code").allInnerTexts())
      .toEqual(["const line15000 = true;", "const line15001 = true;"]);
    expect(await page.locator(".diff-row").count()).toBeLessThan(120);
    await page.keyboard.press("Shift+G");
    await page.getByText("line20000").waitFor();
  });
});
