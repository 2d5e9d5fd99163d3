import { Freezes } from "../../merge/state/freezes.ts";
import type { Ground } from "../base-object.ts";
import { ApiBudget } from "../budget.ts";
import { Coverage } from "./coverage.ts";
import { Deliveries } from "./deliveries.ts";
import { Outages } from "./outages.ts";
import { PullIndex } from "./pull-index.ts";
import { Sweep } from "./sweep.ts";
import { Tokens } from "./tokens.ts";

/** What the features of an installation's object are built on. */
export interface Parts {
  ground: Ground;
  budget: ApiBudget;
  coverage: Coverage;
  deliveries: Deliveries;
  freezes: Freezes;
  index: PullIndex;
  outages: Outages;
  sweep: Sweep;
  tokens: Tokens;
}

export function assemble(ground: Ground): Parts {
  const budget = new ApiBudget(ground);
  const coverage = new Coverage(ground);
  const tokens = new Tokens(ground, coverage, budget);
  const index = new PullIndex(ground, coverage);
  const outages = new Outages(ground, coverage, index);
  const sweep = new Sweep(ground, { coverage, index, budget, outages, tokens });

  return {
    ground,
    budget,
    coverage,
    deliveries: new Deliveries(ground),
    freezes: new Freezes(ground, coverage),
    index,
    outages,
    sweep,
    tokens,
  };
}
