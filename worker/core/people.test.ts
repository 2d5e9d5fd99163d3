import { expect, test } from "vitest";
import { agentOf, alice, bob, bot, carol, check, ghost, judged } from "../../test/support/judged.ts";
import { personOf } from "./people.ts";

const maintainers = [{ login: "dave", userId: 4 }];
const monitors = [{ agent: agentOf(carol), told: [] }];
const nobody = { asked: [], objectors: [], reviewerOwners: [], requesters: [] };

function turn({ people, pull, blockers = [], ...facts }) {
  const reviewStatus = { blockers, people: { ...nobody, ...people } };

  return judged({ pull: { headRepo: "acme/widgets", ...pull }, reviewStatus, maintainers, ...facts });
}

const everyone = { monitors, people: { asked: [personOf(bob)], objectors: [personOf(alice)] } };
const spent = { code: "review-rounds-spent", who: "person", role: "owner", next: "Ask a person to decide.", keys: [] };

test.each([
  ["the requested reviewer comes first", everyone, "reviewer", "bob"],
  ["then whoever asked for changes", { monitors, people: { objectors: [personOf(bob)] } }, "requested-changes", "bob"],
  ["then the agent's owner", { monitors }, "agent-owner", "carol"],
  ["then the author", {}, "author", "alice"],
  ["a bot's work is a maintainer's", { pull: { author: bot } }, "maintainer", "dave"],
  ["so is a deleted user's", { pull: { author: ghost } }, "maintainer", "dave"],
  ["so is a fork's", { pull: { headRepo: "alice/widgets" } }, "maintainer", "dave"],
  ["a bot that is asked is passed over", { people: { asked: [personOf(bot)] } }, "author", "alice"],
  ["the review limit is the owner's, whoever is asked", { ...everyone, blockers: [spent] }, "agent-owner", "carol"],
  [
    "only a maintainer approves workflows",
    { ...everyone, pull: { checks: [check("test", "awaiting-approval")] } },
    "maintainer",
    "dave",
  ],
])("%s", (_name, facts, why, login) => {
  const { named, next } = turn(facts);

  expect(named).toMatchObject({ why, people: [{ login }] });
  expect(next).toContain(login);
  expect(next).not.toMatch(/a person|a maintainer/);
});

test("nobody is named on another's turn", () => {
  expect(turn({ ...everyone, pull: { draft: true } }).named).toBeUndefined();
});

test("a team is named as one", () => {
  expect(turn({ people: { asked: [{ login: "acme/core" }] } }).next).toContain("Wait for the team acme/core");
});

test("an author is never told to approve their own work", () => {
  expect(turn({ rules: { approvals: 1 } }).next).toContain("Wait for alice to ask someone.");
});

test("maintainers that GitHub has not listed are still called that", () => {
  expect(turn({ pull: { author: bot }, maintainers: undefined }).next).toContain("Wait for a maintainer");
});
