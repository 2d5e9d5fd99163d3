import { describe, expect, onTestFinished, test } from "vitest";
import { noBrowser, pageHeaders } from "../support/browser.ts";
import { controlsOf, startScreens } from "./screen.ts";

const step = (name, ...extra) =>
  [`function ${name}() {`, "  a();", "  b();", "  c();", ...extra, "  d();", "  e();", "  f();", "}", ""].join("\n");
const FILLER = Array.from({ length: 13 }, (_, index) => `// ${index}\n`).join("");
const program = (first, second) => step("first", ...first) + FILLER + step("second", ...second);

describe.skipIf(noBrowser)("what the review screen posts", async () => {
  if (noBrowser) return test.skip("needs Chromium");

  const { stack, repo, visit, scene } = await startScreens({ "steps.js": program([], []) });
  const banner = (page) => page.locator(".review-banner");
  const refresh = (page) => page.evaluate(() => dispatchEvent(new Event("focus")));

  /** A second tab that hears nothing of the first until it is told to. */
  async function laggingTab(url) {
    const page = await visit(url);
    await page.evaluate(() => Object.defineProperty(document, "hidden", { value: true, configurable: true }));
    const catchUp = () => page.evaluate(() => delete document.hidden).then(() => refresh(page));

    return { ...controlsOf(page), catchUp };
  }

  async function polished({ agent, result, finish, page }) {
    await finish("Polish the wording");
    const { review, continuation } = await result();
    const submitted = agent.call("submit_pr_review", review);
    await expect.poll(() => refresh(page).then(() => banner(page).textContent())).toContain("Compare and confirm");

    const link = await page.getByRole("link", { name: "Compare and confirm" }).getAttribute("href");
    return { link, review, continuation, submitted };
  }

  test("a suggestion stays in its function when another gains the same lines, and outlives a push that drops it", async () => {
    const { pull, page, button, line, write, finish, list } = await scene({
      files: { "steps.js": program([], ["  save();"]) },
    });
    const push = async (text) => {
      await pull.push({ "steps.js": text });
      await stack.quiet();
      await refresh(page);
      await button("Load them").click();
    };
    await line(26, "steps.js").click();
    await write("  await save();", "Modify");

    await push(program(["  save();"], []));
    await page.getByRole("article", { name: "Modify on line 26" }).getByText("place uncertain").waitFor();
    await push(program(["  save();"], ["  save();"]));
    await page.getByRole("article", { name: "Modify on line 27" }).waitFor();

    await finish("Post review");
    await page.getByText("Your review is posted as a comment.").waitFor();
    expect(await list("comments")).toMatchObject([{ line: 27, body: expect.stringContaining("await save();") }]);
  });

  test("on one's own pull request, a verdict that comes round again is posted again", async () => {
    const { pull, agent, page, finish, result, list } = await scene({ by: stack.alice });
    let launchId: string | undefined;

    for (const verdict of ["Approve", "Request changes", "Approve"]) {
      await finish("Post on GitHub", verdict);
      await page.getByText("will be posted as a comment, because GitHub takes no verdict from the author").waitFor();
      if (verdict !== "Approve") await page.getByLabel("Summary").fill("Not yet.");
      await page.getByRole("button", { name: "Post review" }).click();
      await banner(page).getByText("Your review is posted as a comment, because").waitFor();

      await (launchId ? agent.call("pr_wait", { launchId }) : result());
      const opened = await agent.call("open_code_diff", pull.ref);
      launchId = opened.launchId;
      await page.goto(opened.url);
    }

    const verdicts = (await list("reviews")).map(({ body }) => body.split("\n")[0]);
    expect(verdicts).toEqual(["**Approved.**", "**Changes requested.**", "**Approved.**"]);
  });

  test("a continuation withdraws the polished wording, which cannot overturn what is posted next", async () => {
    const review = await scene();
    const { agent, page, note, finish, list } = review;
    await note(2, "meh");
    const { link, continuation, submitted } = await polished(review);
    const old = await visit(link);

    await agent.call("open_code_diff", { continuation, timeoutSeconds: 0 });
    expect(await submitted).toMatchObject({ status: "replaced" });
    await refresh(page);
    await finish("Approve", "Post review");
    await page.getByText("Your review is posted as an approval.").waitFor();

    await old.getByRole("button", { name: "Post review" }).click();
    await old.getByText("taken up again, so this wording was not posted").waitFor();
    expect(await list("reviews")).toMatchObject([{ state: "APPROVED" }]);
  });

  test("posting from the screen withdraws what any agent had asked to post", async () => {
    const { pull, page, finish } = await scene();
    const other = await stack.agent("alice", { toolsets: "all" });
    const asked = { ...pull.ref, commitId: pull.headSha, verdict: "request_changes", body: "No." };
    const { launchId } = await other.call("submit_pr_review", asked);

    await finish("Approve", "Post review");
    await page.getByText("Your review is posted").waitFor();
    expect(await other.call("pr_wait", { launchId })).toMatchObject({ status: "replaced" });
  });

  test("the same wording can be polished again after Resume, and after Decline", async () => {
    const review = await scene();
    const { page, button, note, list } = review;
    await note(2, "meh");

    const first = await polished(review);
    await button("Resume review").click();
    const second = await polished(review);
    await (await visit(second.link)).getByRole("button", { name: "Decline" }).click();
    expect(await second.submitted).toMatchObject({ status: "declined" });
    await button("Resume review").click();
    const third = await polished(review);

    expect(new Set([first.link, second.link, third.link]).size).toBe(3);
    await page.goto(third.link);
    await button("Post review").click();
    expect(await third.submitted).toMatchObject({ status: "posted" });
    expect(await list("reviews")).toHaveLength(1);
  });

  test("polished wording that comes after Resume is not offered", async () => {
    const { agent, page, button, note, finish, result } = await scene();
    await note(2, "meh");
    await finish("Polish the wording");
    const { review } = await result();
    await button("Resume review").click();
    await page.getByRole("button", { name: /^Finish/ }).waitFor();

    expect(await agent.call("submit_pr_review", review)).toMatchObject({ status: "replaced" });
  });

  test("a merged pull request says so, and takes notes on their lines", async () => {
    const own = await stack.createRepo();
    const pull = await own.openPull({ by: stack.bob, files: { "src/cart.js": "one\ntwo\n" } });
    await pull.merge("merge");
    const { url } = await (await stack.agent("alice", { toolsets: "human" })).call("open_code_diff", pull.ref);
    const { page, note, finish } = controlsOf(await visit(url));

    await banner(page).getByText("This pull request is merged.").waitFor();
    await note(2, "Too late?");
    await finish("Post review");
    await page.getByText("Your review is posted").waitFor();
    expect(await stack.bob.rest(`GET /repos/${own.name}/pulls/${pull.number}/comments`)).toMatchObject([{ line: 2 }]);
  });

  test("a note past the 300th file is on its line, and one that GitHub takes on no line is announced", async () => {
    const many = Array.from({ length: 300 }, (_, index) => [`many/${index}.txt`, `${index}\n`]);
    const comments = [
      { path: "z-huge.txt", line: 7, body: "In a file too large for GitHub." },
      { path: "z-last.txt", line: 1, body: "In the last file." },
    ];
    const { page, opened, button, finish, list } = await scene({
      files: { ...Object.fromEntries(many), "z-huge.txt": "line\n".repeat(3100), "z-last.txt": "last\n" },
      input: { comments },
    });

    const unannounced = await page.request.post(`/api/launches/${opened.launchId}/finish`, {
      headers: { origin: stack.url, ...(await pageHeaders(page)) },
      data: { how: "posted", verdict: "comment", revision: 0 },
    });
    expect(await unannounced.text()).toContain("Nothing is posted yet");

    await finish();
    await page.getByText("GitHub takes no comment on the lines of 1 note").waitFor();
    const marked = page.getByRole("dialog").getByRole("article").filter({ hasText: "in the review's body" });
    expect(await marked.allTextContents()).toEqual([expect.stringContaining("z-huge.txt")]);

    await button("Post review").click();
    await page.getByText("Your review is posted").waitFor();
    expect(await list("comments")).toMatchObject([{ path: "z-last.txt", line: 1 }]);
    expect(await list("reviews")).toMatchObject([{ body: expect.stringMatching(/z-huge.txt:7.*too large/s) }]);
  });

  test("when GitHub refuses a review, its notes go in the body only if the person says so", async () => {
    const { pull, page, button, note, finish, list } = await scene();
    const reviews = `/repos/${repo.name}/pulls/${pull.number}/reviews`;
    const pending = await stack.alice.rest(`POST ${reviews}`, {});
    await note(2, "Why zero?");
    await finish("Post review");
    await page.getByRole("alert").getByText("one pending review").waitFor();

    await stack.alice.rest(`DELETE ${reviews}/${pending.id}`);
    await button("Post with all notes in the body").click();
    await page.getByText("Your review is posted").waitFor();
    expect(await list("reviews")).toMatchObject([{ body: expect.stringMatching(/cart.js:2.*Why zero/s) }]);
  });

  test("the verdict is kept when Finish is closed, and across a reload", async () => {
    const { page, finish } = await scene();
    await finish("Request changes");
    await page.keyboard.press("Escape");
    await page.getByRole("dialog").waitFor({ state: "hidden" });
    await finish();
    expect(await page.getByLabel("Request changes").isChecked()).toBe(true);

    await page.reload();
    await finish();
    expect(await page.getByLabel("Request changes").isChecked()).toBe(true);
  });

  test("a summary that is made a Discuss note leaves the box, and is not posted", async () => {
    const { page, button, finish, result, list } = await scene();
    await finish();
    await page.getByLabel("Summary").fill("Between us.");
    await page.keyboard.press("Escape");
    await button("Edit").click();
    await button("Discuss").click();

    await finish();
    expect(await page.getByLabel("Summary").inputValue()).toBe("");
    await page.getByLabel("Summary").pressSequentially("Fine.");
    await button("Post review").click();
    expect((await result()).notes).toMatchObject([{ kind: "DISCUSS", body: "Between us." }]);
    expect(await list("reviews")).toMatchObject([{ body: expect.stringMatching(/^Fine\.\s+<!--/) }]);
  });

  test("a note that is typed just after another tab approved is shown as not sent", async () => {
    const { opened, finish, result } = await scene();
    const late = await laggingTab(opened.url);
    await finish("Send to your agent", "Approve");
    expect(await result()).toMatchObject({ status: "approved" });

    await late.note(2, "Wait!");
    await late.catchUp();
    await late.page.getByRole("article").getByText("not sent").waitFor();
    expect(await banner(late.page).textContent()).toMatch(/came too late, and were not sent\.$/);
  });

  test("a verdict that is given just after another tab's is shown as not sent", async () => {
    const { opened, page, finish, list } = await scene();
    const late = await laggingTab(opened.url);
    await late.finish("Request changes");
    await finish("Approve", "Post review");
    await page.getByText("Your review is posted").waitFor();

    await late.button("Post review").click();
    await banner(late.page)
      .getByText(/posted as an approval.*what you chose here was not sent/)
      .waitFor();
    expect(await list("reviews")).toHaveLength(1);
  });

  test("no tab can add to a review while it is being posted", async () => {
    const { pull, opened, page, button, finish, result } = await scene();
    const late = await laggingTab(opened.url);
    await finish();
    await page.getByLabel("Summary").fill("Fine.");
    await stack.faults({ latencyMs: 1000 });
    onTestFinished(() => stack.faults());
    await button("Post review").click();
    const isPost = ({ method, path }) => method === "POST" && path.endsWith(`/${pull.number}/reviews`);
    await expect.poll(async () => (await stack.requests()).some(isPost)).toBe(true);

    await late.page.keyboard.press("w");
    await late.page.keyboard.insertText("Wait!");
    await page.getByText("Your review is posted").waitFor();
    await late.catchUp();
    await late.page.getByRole("article").getByText("not sent").waitFor();
    expect(await result()).toMatchObject({ status: "posted" });
  });

  test("a note that is edited in two tabs keeps both texts", async () => {
    const { opened, page, button, write, note, finish, result } = await scene();
    const saved = (tab) => tab.getByText("Saved", { exact: true }).waitFor();
    await note(2, "First thought");
    await saved(page);
    const other = await laggingTab(opened.url);

    await button("Edit").click();
    await write("From one tab");
    await saved(page);
    await other.button("Edit").click();
    await other.write("From the other");
    await other.page.getByText("From one tab").waitFor();

    await refresh(page);
    await finish("Send to your agent", "Send 2 notes");
    expect((await result()).notes).toMatchObject([
      { line: 2, body: "From the other" },
      { line: 2, body: "From one tab" },
    ]);
  });

  test("a confirmation shows every backtick, and no comment as being on a line that it will not be on", async () => {
    const { pull, agent } = await scene();
    const body = "Use `` a`b `` here, not `c`.";
    const comments = [{ path: "src/cart.js", line: 90, body: "Far below." }];
    const asked = { ...pull.ref, commitId: pull.headSha, verdict: "comment", body, comments };
    const page = await visit((await agent.call("submit_pr_review", asked)).url);

    expect(await page.locator(".passage h2").allTextContents()).toEqual(["Summary"]);
    expect(await page.locator(".passage p").textContent()).toMatch(/^Use `` a`b `` here, not `c`\..*Far below\.$/s);
  });

  test("a confirmation that is being carried out shows its outcome, though one poll fails", async () => {
    const { page } = await scene();
    const shown = { title: "Post a review", button: "Post", facts: [], passages: [] };
    const performing = { agent: "alice/claude", digest: "", shown, state: "performing" };
    const answers = [
      { json: performing },
      { status: 503, json: { error: "Try again." } },
      { json: { ...performing, state: "answered", answer: { status: "done", message: "It is posted." } } },
    ];
    await page.route("**/api/confirmations/*", (route) => route.fulfill(answers.shift()));
    await page.goto("/confirm/under-way");

    expect(await page.getByRole("status").textContent()).toContain("It is posted.");
  });

  test("a time in a refusal is given by the person's clock", async () => {
    const { page, finish } = await scene({ options: { timezoneId: "Asia/Tokyo", locale: "en-GB" } });
    const error = "GitHub's rate limit is reached. Try again after 2020-05-01T10:30:00.000Z.";
    await page.route("**/finish", (route) => route.fulfill({ status: 429, json: { error } }));
    await finish("Approve", "Post review");

    expect(await page.getByRole("alert").textContent()).toMatch(/Try again after 1 May 2020, 19:30\.$/);
  });
});
