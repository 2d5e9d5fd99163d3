import { BatchReruns } from "../../ci/state/batch-reruns.ts";
import { RepositoryCi } from "../../ci/state/repository-ci.ts";
import { GateChecks } from "../../merge/state/gate-checks.ts";
import type { ObjectContext } from "../base-object.ts";
import { openState } from "../schema.ts";
import { BaseChecks } from "./base-checks.ts";
import { Routes } from "./routes.ts";
import { type RepositoryContext, schema } from "./schema.ts";
import { RepositorySettings } from "./settings.ts";

/** What the features of a repository's object are built on. */
export interface Services extends RepositoryContext {
  routes: Routes;
  baseChecks: BaseChecks;
  settings: RepositorySettings;
  ci: RepositoryCi;
  batchReruns: BatchReruns;
  gateChecks: GateChecks;
}

export function createServices(objectContext: ObjectContext): Services {
  const context = { ...objectContext, state: openState(schema, objectContext) };
  const routes = new Routes(context);
  const baseChecks = new BaseChecks({ ...context, routes });
  const ci = new RepositoryCi({ ...context, routes });

  return {
    ...context,
    routes,
    baseChecks,
    gateChecks: new GateChecks(context),
    ci,
    batchReruns: new BatchReruns({ ...context, ci }),
    settings: new RepositorySettings({ ...context, routes }),
  };
}
