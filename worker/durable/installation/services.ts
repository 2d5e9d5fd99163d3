import type { ObjectContext } from "../base-object.ts";
import { ApiBudget } from "../budget.ts";
import { openState } from "../schema.ts";
import { Coverage } from "./coverage.ts";
import { Deliveries } from "./deliveries.ts";
import { Freezes } from "./freezes.ts";
import { Maintainers } from "./maintainers.ts";
import { Outages } from "./outages.ts";
import { PullIndex } from "./pull-index.ts";
import { type InstallationContext, schema } from "./schema.ts";
import { Tokens } from "./tokens.ts";

/** What the features of an installation's object are built on. */
export interface Services extends InstallationContext {
  budget: ApiBudget;
  coverage: Coverage;
  deliveries: Deliveries;
  freezes: Freezes;
  index: PullIndex;
  maintainers: Maintainers;
  outages: Outages;
  tokens: Tokens;
}

export function createServices(objectContext: ObjectContext): Services {
  const context = { ...objectContext, state: openState(schema, objectContext) };
  const budget = new ApiBudget(context);
  const coverage = new Coverage(context);
  const tokens = new Tokens({ ...context, coverage, budget });
  const index = new PullIndex({ ...context, coverage });
  const freezes = new Freezes({ ...context, coverage });
  const outages = new Outages({ ...context, coverage, index });
  const deliveries = new Deliveries(context);
  const maintainers = new Maintainers(context);

  return { ...context, budget, coverage, deliveries, freezes, index, maintainers, outages, tokens };
}
