import { DurableObject } from "cloudflare:workers";
import type { Env } from "./env.ts";
import { LeaseCache } from "./leases.ts";
import { Scheduler } from "./scheduler.ts";
import { Store } from "./store.ts";

/** What every concern of an object is built from. */
export interface ObjectContext {
  ctx: DurableObjectState;
  env: Env;
  store: Store;
  scheduler: Scheduler;
}

/**
 * The base of the four objects. Each is a list of concerns, and shows those that others may call as getters:
 * `stub.monitors.start(…)` is a single call.
 */
export class BaseObject extends DurableObject<Env> {
  protected readonly objectContext: ObjectContext;

  constructor(ctx: DurableObjectState, env: Env) {
    super(ctx, env);

    const store = new Store(ctx.storage);
    this.objectContext = {
      ctx,
      env: { ...env, leases: new LeaseCache() },
      store,
      scheduler: new Scheduler(ctx.storage, store, () => this.about()),
    };
  }

  /** Names this object in the log. */
  protected about(): { repo?: string; pr?: number } {
    return {};
  }

  override async alarm(): Promise<void> {
    this.objectContext.scheduler.onAlarm();
  }

  /** GitHub answers again after an outage. */
  resume(): void {
    this.objectContext.scheduler.resume();
  }

  busy(): boolean {
    return this.objectContext.scheduler.busy;
  }
}
