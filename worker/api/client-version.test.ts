import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { updateAdvice } from "./client-version.ts";

const advice = (userAgent) => updateAdvice(userAgent, "https://pullwire.example.com");

test.for([
  `pullwire/${manifest.version}`,
  "pullwire-client/0.100.0",
  "pullwire/10.0.0",
  "pullwire/x",
  "curl/0.0.1",
  "",
])("%j is not told to update", (userAgent) => {
  expect(advice(userAgent)).toBeUndefined();
});

test("an older client is given the command", () => {
  expect(advice("pullwire-client/0.1.09")).toContain("https://pullwire.example.com/pullwire.tgz`");
  expect(advice("pullwire-client/0.1.9")).not.toContain("full package");
});

test("the first release, which names no version, is warned that the client lacks deploy", () => {
  expect(advice("pullwire")).toMatch(/has Pullwire 0\.1\.0.*`deploy`/);
});
