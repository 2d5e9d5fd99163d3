import { describe, expect, test } from "vitest";
import { noBrowser } from "../support/browser.ts";
import { AFTER, LONG, startScreens } from "./screen.ts";

const wrapping = (word) =>
  Array.from({ length: 60 }, (_, index) => `${word} ${index} ${"long words ".repeat(index % 5 ? 40 : 2)}\n`).join("");
const WIDE = Array.from({ length: 8 }, (_, index) => `wide/${index}.txt`);
const wideFiles = (word) => Object.fromEntries(WIDE.map((path) => [path, wrapping(`${word} ${path}`)]));

const DEEP = "packages/storefront/src/components/checkout";
const PHONE = { viewport: { width: 375, height: 800 }, hasTouch: true };
const GAPPED = { "long.txt": `top\n${LONG.replace("row 12", "end")}` };

describe.skipIf(noBrowser)("finding one's way in a review", async () => {
  if (noBrowser) return test.skip("needs Chromium");

  const { stack, scene } = await startScreens({ ...wideFiles("old"), [`${DEEP}/basket.ts`]: LONG });

  /** How far below the top of the list something is. */
  const depthOf = async (page, locator) =>
    Math.round((await locator.boundingBox()).y - (await page.locator(".diff").boundingBox()).y);
  const story = (steps, more = {}) => scene({ tool: "open_code_diff_story", input: { steps }, ...more });
  const HALVES = [
    { text: "The sum", files: ["src/cart.js:1-3"] },
    { text: "The rounding", files: ["src/cart.js:4-6"] },
  ];

  test("a jump to a file lands on its top, however the lines before it wrap", async () => {
    const { page } = await scene({ files: wideFiles("new") });

    for (const name of ["5.txt", "2.txt", "7.txt", "6.txt"]) {
      await page.getByRole("navigation").getByRole("button", { name }).click();
      await expect.poll(() => depthOf(page, page.locator(`[data-key="header wide/${name}"]`))).toBe(6);
    }
  });

  test("a switch between one column and two keeps the place", async () => {
    const { page, button } = await scene({ files: wideFiles("new") });
    await page.keyboard.press("Control+f");
    await page.keyboard.type("new wide/5.txt 30 ");
    await page.keyboard.press("Escape");
    const row = page.locator(".diff-row", { hasText: "new wide/5.txt 30 " });
    await expect.poll(async () => Math.abs((await depthOf(page, row)) - 320)).toBeLessThan(30);
    const depth = await depthOf(page, row);

    for (const layout of ["Split", "Unified"]) {
      await button(layout).click();
      await expect.poll(async () => Math.abs((await depthOf(page, row)) - depth)).toBeLessThan(3);
      expect(await row.getAttribute("aria-current")).toBe("true");
    }
  });

  test("in a story, a file's pencil opens an editor there, though its earlier step is seen", async () => {
    const { page, button } = await story(HALVES);
    await page.getByLabel("Seen src/cart.js").first().check();
    await button("Note on src/cart.js").last().click();
    await page.keyboard.type("very odd");

    expect(await page.getByLabel("Text of the note").inputValue()).toBe("very odd");
    expect(await page.locator(".diff-rows .file-header[data-folded]").count()).toBe(1);
  });

  test("a story's step that matches nothing is still told", async () => {
    const { page } = await story([{ text: "The tax is new.", files: ["src/tax.js"] }, ...HALVES]);

    await expect
      .poll(() => page.locator(".step-header").first().textContent())
      .toMatch(/Step 1 of 3The tax is new\..*names src\/tax\.js/s);
    await page.getByRole("navigation").getByText("The tax is new.").waitFor();
  });

  test("a push leaves Seen on the steps that it did not change", async () => {
    const { pull, page, button } = await story(HALVES);
    for (const box of await page.locator(".diff-rows").getByLabel("Seen src/cart.js").all()) await box.check();
    await page.getByText("2 of 2 seen").waitFor();

    await pull.push({ "src/cart.js": AFTER.replace("let sum = 0;", "let sum = 0;\n  // In cents.") });
    await stack.quiet();
    await page.evaluate(() => dispatchEvent(new Event("focus")));
    await button("Load them").click();
    await page.getByText("// In cents.").waitFor();

    const boxes = await page.locator(".diff-rows").getByLabel("Seen src/cart.js").all();
    expect(await Promise.all(boxes.map((box) => box.isChecked()))).toEqual([false, true]);
  });

  test("Find searches the unchanged lines that have been shown", async () => {
    const { page, button } = await scene({ files: GAPPED });
    await button("Show 5 unchanged lines").click();
    await page.getByText("row 6").waitFor();
    await button("Find").click();
    await page.keyboard.type("row 6");

    await page.getByText("1 of 1", { exact: true }).waitFor();
    expect(await page.locator(".diff-row[aria-current]").textContent()).toBe("row 6");
  });

  test("a drag across unchanged lines notes the whole range", async () => {
    const { page, button, line, write, finish, result } = await scene({ files: GAPPED });
    await line(3, "long.txt").dragTo(line(11, "long.txt"));
    await page.getByRole("form").getByText("lines 3–11").waitFor();
    expect(await button("Modify").count()).toBe(0);
    await write("All of this.");

    await finish();
    await page.getByText("GitHub takes no comment on the lines of 1 note").waitFor();
    await button("Send to your agent").click();
    await button("Send 1 note").click();
    const { notes, prompt } = await result();
    expect(notes).toMatchObject([{ startLine: 3, line: 11 }]);
    expect(prompt).toContain("row 2\nrow 3\n…\nrow 9\nrow 10");
  });

  test("on a phone, a note's buttons, each file's name, a rename and Find are all within reach", async () => {
    const path = `${DEEP}/shopping-basket.ts`;
    const { page, button, finish } = await scene({
      files: { [`${DEEP}/basket.ts`]: null, [path]: LONG.replace("row 2", "row two") },
      input: { comments: [{ path, startLine: 1, line: 3, body: "Is this right?", kind: "DISCUSS" }] },
      options: PHONE,
    });
    /** Whether all of it is drawn, with nothing on top and nothing cut off. */
    const isWhole = (locator) =>
      locator.evaluate((element) => {
        const { left, right, top, height } = element.getBoundingClientRect();
        const ends = [left + 2, right - 2].map((x) => document.elementFromPoint(x, top + height / 2));
        return ends.every((end) => element.contains(end)) && element.scrollWidth <= element.clientWidth;
      });

    const header = page.locator(".diff-rows .file-header").first();
    const shown = [
      button("Edit"),
      button("Delete"),
      header.getByText("shopping-basket.ts"),
      header.getByText("basket.ts", { exact: true }),
    ];
    expect(await Promise.all(shown.map(isWhole))).toEqual([true, true, true, true]);
    expect(await header.textContent()).toContain("renamed from");

    await button("Find").tap();
    await page.getByLabel("Find in the code").fill("sum");
    await button("Next match").tap();
    await page.getByText("2 of 5").waitFor();
    await button("Close").tap();

    await finish("Send to your agent");
    expect(await isWhole(page.getByRole("dialog").getByText("shopping-basket.ts, lines 1–3"))).toBe(true);
  });
});
