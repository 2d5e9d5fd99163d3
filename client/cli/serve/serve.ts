import { join } from "node:path";
import type { ServeOptions } from "./command.ts";
import type { Launch, Serving } from "./launch.ts";
import { stopRequested } from "./lifetime.ts";
import { describeLog } from "./log.ts";
import { requireFreePort, requireOpenFiles } from "./machine.ts";
import { announce, narrate } from "./output.ts";
import { openState } from "./state.ts";

/** What a read found has lines of its own, and the announcement has the tokens. */
const UNTOLD = ["read", "token-issued"];

/** Runs until it is told to stop. Whatever was started is closed again, also when the start fails halfway. */
export async function serve(options: ServeOptions): Promise<void> {
  const github = options.repo ? new URL(options.githubUrl).hostname : "sandbox";
  const playsDemo = !options.repo && !options.json;
  const state = openState(options.state ?? join(".pullwire", playsDemo ? "demo" : github), github);

  const announced = Promise.withResolvers<Serving>();
  const closers: (() => unknown)[] = [() => state.close()];
  const launch: Launch = {
    options,
    state,
    onClose: (close) => closers.unshift(close),
    onLog: (entry) => {
      // A script may never read our stderr, so only what the Worker did not mean to say goes there.
      if (entry.event === "console") console.error(describeLog(entry));
      else if (!options.json && !UNTOLD.includes(entry.event)) {
        void announced.promise.then(({ hushed }) => {
          if (!hushed?.includes(String(entry.repo))) narrate("pullwire", describeLog(entry));
        });
      }
    },
  };

  try {
    requireOpenFiles();
    await requireFreePort(options.port, "the Worker");

    const { start } = await (options.repo ? import("./with-github.ts") : import("./with-sandbox.ts"));
    const serving = await start(launch);

    const stopped = stopRequested();
    announce(serving, state.directory, options.json === true);
    announced.resolve(serving);
    serving.begin?.();
    await stopped;
  } finally {
    for (const close of closers) await close();
  }
}
