import { DurableObject } from "cloudflare:workers";
import type { Env } from "./env.ts";
import { Scheduler } from "./scheduler.ts";
import { Store } from "./store.ts";

/** What every concern of an object is built from. */
export interface Ground {
  ctx: DurableObjectState;
  env: Env;
  store: Store;
  scheduler: Scheduler;
}

/**
 * The base of the four objects. Each is a list of concerns, and shows those that others may call as getters:
 * `stub.monitors.start(…)` is a single call.
 */
export class Shell extends DurableObject<Env> {
  protected readonly ground: Ground;

  constructor(ctx: DurableObjectState, env: Env) {
    super(ctx, env);

    const store = new Store(ctx.storage);
    this.ground = { ctx, env, store, scheduler: new Scheduler(ctx.storage, store, () => this.about()) };
  }

  /** Names this object in the log. */
  protected about(): { repo?: string; pr?: number } {
    return {};
  }

  override async alarm(): Promise<void> {
    this.ground.scheduler.onAlarm();
  }

  /** GitHub answers again after an outage. */
  resume(): void {
    this.ground.scheduler.resume();
  }

  busy(): boolean {
    return this.ground.scheduler.busy;
  }
}
