import type { ObjectContext } from "../base-object.ts";
import { ApiBudget } from "../budget.ts";
import { Coverage } from "./coverage.ts";
import { Deliveries } from "./deliveries.ts";
import { Freezes } from "./freezes.ts";
import { Outages } from "./outages.ts";
import { PullIndex } from "./pull-index.ts";
import { Sweep } from "./sweep.ts";
import { Tokens } from "./tokens.ts";

/** What the features of an installation's object are built on. */
export interface Services {
  objectContext: ObjectContext;
  budget: ApiBudget;
  coverage: Coverage;
  deliveries: Deliveries;
  freezes: Freezes;
  index: PullIndex;
  outages: Outages;
  sweep: Sweep;
  tokens: Tokens;
}

export function createServices(objectContext: ObjectContext): Services {
  const budget = new ApiBudget(objectContext);
  const coverage = new Coverage(objectContext);
  const tokens = new Tokens(objectContext, coverage, budget);
  const index = new PullIndex(objectContext, coverage);
  const outages = new Outages(objectContext, coverage, index);
  const sweep = new Sweep(objectContext, { coverage, index, budget, outages, tokens });

  return {
    objectContext,
    budget,
    coverage,
    deliveries: new Deliveries(objectContext),
    freezes: new Freezes(objectContext, coverage),
    index,
    outages,
    sweep,
    tokens,
  };
}
