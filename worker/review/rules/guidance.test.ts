import { expect, test } from "vitest";
import { guidanceOf, SKILLS_FOLDER, skillsOf } from "./guidance.ts";

test("context stops at ten files, and names the rest", () => {
  const files = Array.from({ length: 11 }, (_, index) => ({ path: `${index}.md`, text: "Be brief." }));
  const { context, leftOut } = guidanceOf(files, []);

  expect(context).toHaveLength(10);
  expect(leftOut).toEqual([expect.stringMatching(/^10.md: past the limit/)]);
});

test("context stops at 64 KB, between characters", () => {
  const files = ["€".repeat(30_000), "More."].map((text, index) => ({ path: `${index}.md`, text }));
  const { context, leftOut } = guidanceOf(files, []);

  expect(context).toEqual([{ path: "0.md", text: "€".repeat(21_333), truncated: true }]);
  expect(leftOut).toHaveLength(1);
});

test("a repository's checklist is a skill, unless it overrides one of ours or cannot be read", () => {
  const texts = { "Billing.md": "Cents.", "go.md": "Ours.", "README.md": "About.", "wide.md": undefined };
  const files = Object.entries(texts).map(([name, text]) => ({ path: `${SKILLS_FOLDER}/${name}`, text }));
  const guidance = guidanceOf([], files);

  expect(skillsOf(guidance).slice(-2)).toEqual(["oid4vc", "billing"]);
  expect(guidance.leftOut).toEqual([`${SKILLS_FOLDER}/wide.md: not UTF-8 text`]);
});
