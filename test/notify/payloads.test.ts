import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { PAYLOADS } from "../../worker/notify/rules/payloads.ts";
import { READERS } from "./chat-services.ts";

const origin = "https://pullwire.example.com";
const MARKUP = [
  ..."\\*_~`|<>[]()@#&:/{}!",
  "<!here>",
  "@everyone",
  "<@1>",
  "https://x.example",
  "{{DATE(2027)}}",
  "😀",
  "é",
];

function needOf(title: string, number = 1, name = "acme/widgets") {
  const people = [{ login: "bob", userId: 2, why: "reviewer" }];

  return {
    cause: `${number}`,
    kind: "review",
    people,
    since: 0,
    repo: { name },
    number,
    title,
    what: title,
    path: "/pull",
  };
}

describe.for(["slack", "discord", "teams"])("in %s", (kind) => {
  const read = (needs, type = "needs.begun") =>
    READERS[kind](JSON.stringify(PAYLOADS[kind]({ type, needs, origin }, 0)));

  test("any title is shown as it was written, links nowhere and pings nobody", async () => {
    const titles = fc.string({ unit: fc.constantFrom(...MARKUP), minLength: 1, maxLength: 5 });
    const property = fc.property(titles, (title) => {
      const shown = `acme/widgets#1 “${title}”: ${title}. You are asked to review.`;

      expect(read([needOf(title)])).toEqual({ shown, links: [`${origin}/pull`], pings: [] });
    });

    await fc.assert(property, { seed: 1, numRuns: 500 });
  });

  test("a title cannot add a line, or turn the rest of its own around", () => {
    expect(read([needOf("a\n# b\u2028c\u202ed")]).shown).toContain("“a # b c d”");
  });

  test.for(["<", "😀", "語", '"'])(
    "2,000 needs with the longest names, and titles of %s, fit and are counted",
    (sign) => {
      const name = `${"o".repeat(39)}/${"r".repeat(100)}`;
      const needs = Array.from({ length: 2000 }, (_, index) => needOf(sign.repeat(5000), index + 1, name));

      const [heading, ...lines] = read(needs, "needs.digest").shown.split("\n");
      expect(heading).toBe(`Still waiting for you: 2000 items. The first ${lines.length}:`);
      expect(lines.length).toBeGreaterThan(0);
    },
  );
});
