import { expect, test } from "vitest";
import { botCommandIn, botName, dependencyBot } from "./bots.ts";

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

test.each([
  "@dependabot merge",
  "Looks fine.\n\n@Dependabot  squash and merge",
  "@dependabot\nmerge",
  "@dependabot\u00a0merge",
  "@depend\u200babot merge",
  "@dependabot[bot] close",
  "@mergifyio queue",
  "@bors r+",
  "bors r=alice",
  "bors: merge",
  "@pytorchbot merge -f",
  "Thanks!\r\n/lgtm\r\n",
  "/hold cancel",
  "```\n/approve\n```",
  ".deploy",
  "atlantis apply",
])("%j is a command", (text) => {
  expect(botCommandIn(text)?.code).toBe("bot-command");
});

test.each([
  "@dependabot rebase",
  "@bob could you merge this?",
  "/usr/bin/env is missing",
  "Call `/health` first, then merge.",
  "Write to ops@example.com merge requests are closed",
  "```js\n// merge\n/* note */\nconst all = first\n  .merge(second);\n```",
])("%j is not", (text) => {
  expect(botCommandIn(text)).toBeUndefined();
});
