import { GateVerdict } from "../../merge/state/gate-verdict.ts";
import { ReadyLabel } from "../../monitor/state/ready-label.ts";
import { ReadyOverrides } from "../../monitor/state/ready-overrides.ts";
import type { ObjectContext } from "../base-object.ts";
import { openState } from "../schema.ts";
import { Notifier } from "./notifier.ts";
import { Publisher } from "./publisher.ts";
import { type BaseServices, Pull, type Steps } from "./pull.ts";
import { schema } from "./schema.ts";
import { Timeline } from "./timeline.ts";
import { Writes } from "./writes.ts";

/** What the features' modules are built on. */
export interface Services extends BaseServices {
  overrides: ReadyOverrides;
  label: ReadyLabel;
  gateVerdict: GateVerdict;
  notifier: Notifier;
  publisher: Publisher;
  timeline: Timeline;
  writes: Writes;
}

export function createServices(objectContext: ObjectContext, steps: Steps): Services {
  const context = { ...objectContext, state: openState(schema, objectContext) };
  const base = { ...context, pull: new Pull(context, steps) };
  const overrides = new ReadyOverrides(base);

  return {
    ...base,
    overrides,
    notifier: new Notifier(base),
    label: new ReadyLabel(base, overrides),
    gateVerdict: new GateVerdict(base),
    timeline: new Timeline(base),
    publisher: new Publisher(base),
    writes: new Writes(base),
  };
}
