import { env } from "cloudflare:workers";
import { Scheduler } from "../../../worker/durable/scheduler.ts";
import { clock } from "./clock.ts";

/** A timer that is set further ahead than this waits for `advance`, however long the tests really take. */
const NEAR = 10_000;

const distant = new Set<number>();
/** The times given in place of distant ones that came and went. */
const standIns = new Set<number>();

function held(dueAt: number | undefined): number | undefined {
  if (dueAt === undefined) return undefined;

  const now = Date.now();
  if (dueAt > now + NEAR) distant.add(dueAt);
  if (dueAt > now || dueAt <= clock.movedTo || !distant.has(dueAt)) return dueAt;

  standIns.add(now + NEAR);
  return now + NEAR;
}

if (!Reflect.get(env, "TEST_REAL_TIMERS")) {
  const { add } = Scheduler.prototype;

  Scheduler.prototype.add = function (task): void {
    add.call(this, { name: task.name, dueAt: () => held(task.dueAt()), run: () => task.run() });
  };
}

export function isOverdue(alarm: number): boolean {
  return standIns.has(alarm);
}

export function firesUnaided(alarm: number): boolean {
  return alarm <= Date.now() + NEAR && !distant.has(alarm) && !standIns.has(alarm);
}
