import { expect, test } from "vitest";
import { botName, dependencyBot } from "./dependency-bots.ts";

test.each(["dependabot[bot]", "dependabot", "app/dependabot", " Dependabot[bot] "])("%j is one bot", (spelling) => {
  expect(botName(spelling)).toBe("dependabot");
});

test.each([
  ["dependabot[bot]", true, "dependabot"],
  ["renovate[bot]", true, "renovate"],
  ["renovate", false, undefined],
  ["dependabot[bot]", false, undefined],
  ["renovate-approve[bot]", true, undefined],
])("%s with bot %s is %s", (login, bot, expected) => {
  expect(dependencyBot({ login, bot })).toBe(expected);
});
