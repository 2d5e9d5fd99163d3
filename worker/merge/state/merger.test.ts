import { afterAll, expect, test, vi } from "vitest";
import { agentOf, alice, check, codes, HEAD, judged, NOW } from "../../../test/support/judged.ts";
import { connect } from "../../github/client.ts";
import { Merger } from "./merger.ts";

// These races last for one call between two objects, so no test from outside can be sure to hit them.
const objects = vi.hoisted(() => ({}));

vi.mock("../../durable/env.ts", () => ({
  repositoryOf: () => objects,
  installationOf: () => objects,
  accountOf: () => objects,
  githubAs: () => objects.github,
}));
vi.mock("./decision.ts", () => ({ readForDecision: () => objects.readAgain() }));
afterAll(() => vi.unstubAllGlobals());

const mergeable = judged({ pull: { checks: [check("test", "passed")] } });
const claimed = { ...mergeable, reviewStatus: { ...mergeable.reviewStatus, claims: [{ agent: "bob/reviewer" }] } };

const changes = [
  ["nothing changes", {}, []],
  ["a review is claimed", { evaluation: claimed }, ["changing"]],
  ["it is held", { evaluation: { ...mergeable, override: { kind: "held", headSha: HEAD } } }, ["changing"]],
  ["the queue has gone on to another", { isFirst: false }, ["changing"]],
  ["the monitor is stopped", { wanted: false }, ["withdrawn"]],
  ["the agent is revoked", { caller: undefined }, ["withdrawn"]],
  ["the agent loses the merge scope", { caller: { scopes: ["write"] } }, ["withdrawn"]],
  ["merges are frozen", { freeze: { target: "acme", reason: "release", by: "bob", at: NOW } }, ["frozen"]],
];

for (const moment of ["the token is fetched", "the gate reads once more"]) {
  test.for(changes)(`while ${moment}, %s`, async ([, change, refusals]) => {
    const rereads = moment === "the gate reads once more";
    const evaluation = { ...mergeable, stale: rereads };
    const world = { evaluation, isFirst: true, wanted: true, caller: { scopes: ["merge"] } };
    const fetch = vi.fn(async () => Response.json({ sha: "merged" }));
    vi.stubGlobal("fetch", fetch);

    const permit = async () => Object.assign(world, rereads ? {} : change) && { token: "token" };
    Object.defineProperty(objects, "github", { configurable: true, get: () => connect({}, { permit }) });
    Object.assign(objects, {
      queues: { clearToSend: async () => world.isFirst },
      routes: { withHeadAmong: async () => [] },
      freezes: { of: async () => world.freeze },
      agents: { get: async () => world.caller },
      readAgain: async () => Object.assign(world, { evaluation: mergeable }, change),
    });

    const pull = { ref: {}, evaluation: () => world.evaluation, reader: { apply: vi.fn() } };
    const gateVerdict = { publish: async () => [], readOnceGreen: async (decided) => decided };
    const merger = new Merger({ pull, gateVerdict }, { intend: vi.fn(), answered: vi.fn() });
    const send = { agent: agentOf(alice), path: "auto-merge", ticket: {}, isStillWanted: () => world.wanted };
    const { reasons } = await merger.send(undefined, mergeable, send);

    expect(codes(reasons)).toEqual(refusals);
    expect(fetch).toHaveBeenCalledTimes(refusals.length === 0 ? 1 : 0);
  });
}
