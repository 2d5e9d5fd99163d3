import { DurableObject } from "cloudflare:workers";
import { z } from "zod";
import type { Env } from "./env.ts";
import { LeaseCache } from "./leases.ts";
import { failureSchema, Scheduler } from "./scheduler.ts";
import { record } from "./schema.ts";
import { Store } from "./store.ts";

/** All four objects store the tasks that are failing, by name. */
const failures = record("failures", z.record(z.string(), failureSchema), {});

/** What every module of an object is built from. */
export interface ObjectContext {
  ctx: DurableObjectState;
  env: Env;
  store: Store;
  scheduler: Scheduler;
}

/**
 * The base of the four objects. Each is a list of modules. One that others may call is an `accessor`, since a stub
 * reaches no plain field: `stub.monitors.start(…)` is then a single call.
 */
export class BaseObject extends DurableObject<Env> {
  protected readonly objectContext: ObjectContext;

  constructor(ctx: DurableObjectState, env: Env) {
    super(ctx, env);

    const store = new Store(ctx.storage);
    const scheduler = new Scheduler(ctx.storage, failures({ store }), () => this.about());
    this.objectContext = { ctx, env: { ...env, leases: new LeaseCache() }, store, scheduler };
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
