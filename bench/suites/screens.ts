import { readFileSync } from "node:fs";
import { createTwoFilesPatch } from "diff";
import type { Browser } from "playwright-core";
import { launchBrowser, signedInPage } from "../../test/support/browser.ts";
import type { Stack } from "../../test/support/stack.ts";
import { LATENCY, repeat, rest, timed, unhindered, withStack } from "../measure.ts";
import { against, median, percentile, printTable, type Suite, spread } from "../report.ts";

const FILES = 200;
const LINES_EACH = 100;
const ROUNDS = 9;

/** Milliseconds from the start of the navigation to the frame after the first line of code is in the page. */
const OPENED = `window.opened = new Promise((resolve) => {
  new MutationObserver((_, observer) => {
    if (!document.querySelector(".half code")) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
  }).observe(document, { childList: true, subtree: true });
})`;

/** The time of each of 600 frames, at 60 pixels a frame: a hard flick that never slows. */
const SCROLL = `(async () => {
  const frames = [];
  for (let last = await new Promise(requestAnimationFrame); frames.length < 600; ) {
    document.querySelector(".diff").scrollTop += 60;
    const now = await new Promise(requestAnimationFrame);
    frames.push(now - last);
    last = now;
  }
  return frames;
})()`;

const UNTIL = (condition: string): string =>
  `(async () => { while (!(${condition})) await new Promise(requestAnimationFrame); })()`;

function largeDiff(): string {
  const code = readFileSync(new URL("../../worker/durable/store.ts", import.meta.url), "utf8").split("\n");
  const before = code.filter(Boolean).slice(0, LINES_EACH * 0.75);
  const after = before.map((line, index) => (index % 15 < 10 ? `${line} // changed` : line));

  return Array.from({ length: FILES }, (_, index) => `src/part-${index % 20}/file-${index}.ts`)
    .map((path) => createTwoFilesPatch(`a/${path}`, `b/${path}`, before.join("\n"), after.join("\n")))
    .join("");
}

async function reviewScreen(stack: Stack, browser: Browser): Promise<string[][]> {
  const agent = await stack.agent("alice", { toolsets: "human" });
  const diff = largeDiff();
  const frames: number[] = [];

  const openings = await repeat(ROUNDS, async (round) => {
    const { url } = await agent.call<{ url: string }>("open_code_diff", {
      diff,
      comments: [{ body: `Round ${round}` }],
    });
    const page = await signedInPage(browser, stack, "alice", {
      path: "/health",
      viewport: { width: 1440, height: 900 },
    });
    await page.addInitScript(OPENED);
    await page.goto(url);

    const opened = await page.evaluate<number>("window.opened");
    if (round === ROUNDS - 1) frames.push(...(await page.evaluate<number[]>(SCROLL)));
    await page.context().close();
    return opened;
  });

  return [
    [
      "Opening a review of 200 files and 20,000 lines, with an empty cache",
      spread(openings),
      against("1 s", median(openings) < 1000),
    ],
    ["A frame while scrolling it", spread(frames), ""],
  ];
}

async function liveBoard(stack: Stack, browser: Browser): Promise<string[]> {
  const repo = await stack.createRepo();
  const pulls = await repeat(ROUNDS, () => repo.openPull());
  await rest(stack);

  // With no query, a visit may begin at the inbox.
  const page = await signedInPage(browser, stack, "alice", { path: `/?repo=${repo.name}` });
  await page
    .locator(".row-title")
    .nth(ROUNDS - 1)
    .waitFor();
  await stack.faults({ latencyMs: LATENCY });

  const times: number[] = [];
  for (const pull of pulls) {
    const title = `Renamed ${pull.number}`;
    const shown = `document.body.innerText.includes(${JSON.stringify(title)})`;
    times.push(await timed(() => pull.update({ title }).then(() => page.evaluate(UNTIL(shown)))));
  }

  return ["A change on GitHub to the open board", spread(times), against("1 s", percentile(times, 0.95) < 1000)];
}

export const screens: Suite = () =>
  withStack({ bindings: unhindered }, async (stack) => {
    await using browser = await launchBrowser();
    const rows = [...(await reviewScreen(stack, browser)), await liveBoard(stack, browser)];

    printTable("In Chromium: p50 / p95", ["Measure", "Time", "Target"], rows);
  });
