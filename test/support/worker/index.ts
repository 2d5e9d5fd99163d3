// The clock comes first, so that no module of the product ever holds the real Date.now.
import "./clock.ts";
import { HOUR } from "../../../worker/core/time.ts";
import * as product from "../../../worker/local.ts";
import { clock } from "./clock.ts";
import { usage } from "./meter.ts";
import { activity, knownObjects, observed, rearmWithin, rewrite } from "./objects.ts";
import type { Memory } from "./protocol.ts";

export const PullRequest = observed("PullRequest", product.PullRequest);
export const Repository = observed("Repository", product.Repository);
export const Installation = observed("Installation", product.Installation);
export const Account = observed("Account", product.Account);

const memory = (): Memory => ({ offset: clock.offset, objects: knownObjects() });

export default {
  ...product.default,

  async fetch(...call: Parameters<typeof product.default.fetch>): Promise<Response> {
    const { pathname, searchParams } = new URL(call[0].url);

    switch (pathname) {
      case "/_local/test/memory":
        await rearmWithin(Infinity);
        return Response.json(memory());
      case "/_local/test/activity":
        return Response.json(await activity());
      case "/_local/test/advance":
        clock.offset += Number(searchParams.get("ms"));
        clock.movedTo = Date.now();
        await rearmWithin(HOUR);
        return Response.json({});
      case "/_local/test/rewrite":
        await rewrite(JSON.parse(searchParams.get("rows") ?? ""));
        return Response.json({});
      case "/_local/test/usage":
        return Response.json(usage);
      default:
        usage.requests++;
        return product.default.fetch(...call);
    }
  },
};
