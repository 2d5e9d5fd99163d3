// Times the review screen on a diff of 200 files and 20,000 changed lines: `scripts/run bench/review-screen.ts`.
import { readFileSync } from "node:fs";
import { cpus, loadavg } from "node:os";
import { createTwoFilesPatch } from "diff";
import type { Page } from "playwright-core";
import { launchBrowser, signedInPage } from "../test/support/browser.ts";
import { startStack } from "../test/support/stack.ts";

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

function largeDiff(): string {
  const code = readFileSync(new URL("../worker/durable/store.ts", import.meta.url), "utf8").split("\n");
  const before = code.filter(Boolean).slice(0, LINES_EACH * 0.75);
  const after = before.map((line, index) => (index % 15 < 10 ? `${line} // changed` : line));

  return Array.from({ length: FILES }, (_, index) => `src/part-${index % 20}/file-${index}.ts`)
    .map((path) => createTwoFilesPatch(`a/${path}`, `b/${path}`, before.join("\n"), after.join("\n")))
    .join("");
}

/** Gives a reader of the time that the page's own thread has worked, which other work on the machine hardly changes. */
async function cpuClock(page: Page): Promise<() => Promise<number>> {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });

  return async () => {
    const { metrics } = await session.send("Performance.getMetrics");
    return 1000 * (metrics.find(({ name }) => name === "TaskDuration")?.value ?? Number.NaN);
  };
}

function summary(times: number[]): string {
  const sorted = times.toSorted((left, right) => left - right);
  const at = (share: number): string => `${sorted[Math.ceil(share * sorted.length) - 1]?.toFixed(0)} ms`;

  return `median ${at(0.5)}, p95 ${at(0.95)}, worst ${at(1)}`;
}

const [stack, browser] = await Promise.all([startStack(), launchBrowser()]);

try {
  const agent = await stack.agent("alice", { toolsets: "human" });
  const diff = largeDiff();
  const calls: number[] = [];
  const openings: number[] = [];
  const openingWork: number[] = [];
  const frames: number[] = [];

  for (let round = 0; round < ROUNDS; round++) {
    const started = performance.now();
    const { url } = await agent.call<{ url: string }>("open_code_diff", {
      diff,
      comments: [{ body: `Round ${round}` }],
    });
    calls.push(performance.now() - started);

    const page = await signedInPage(browser, stack, "alice", {
      path: "/health",
      viewport: { width: 1440, height: 900 },
    });
    await page.addInitScript(OPENED);
    const cpu = await cpuClock(page);
    await page.goto(url);
    openings.push(await page.evaluate<number>("window.opened"));
    const opened = await cpu();
    openingWork.push(opened);

    if (round === ROUNDS - 1) {
      frames.push(...(await page.evaluate<number[]>(SCROLL)));
      console.log(`CPU for each frame:   ${(((await cpu()) - opened) / frames.length).toFixed(1)} ms`);
    }
    await page.context().close();
  }

  console.log(`Tool call:            ${summary(calls)}`);
  console.log(`Opening, empty cache: ${summary(openings)}`);
  console.log(`CPU for an opening:   ${summary(openingWork)}`);
  console.log(`Frames in a scroll:   ${summary(frames)}`);
  console.log(`${cpus().length} cores (${cpus()[0]?.model}), load ${loadavg()[0]?.toFixed(1)}`);
} finally {
  await Promise.all([browser.close(), stack.close()]);
}
