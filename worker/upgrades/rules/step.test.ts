import * as fc from "fast-check";
import { expect, test } from "vitest";
import { stepRefusals } from "./step.ts";
import { parseRange, pythonVersioning, semanticVersioning } from "./versioning.ts";

const verdict = (from: string, to: string, versioning = semanticVersioning) =>
  stepRefusals({ ecosystem: "any", name: "a", from, to }, versioning)[0]?.code ?? "eligible";

test.each([
  ["^1.2.3", "^1.10.0", "eligible"],
  ["0.4.1", "0.4.2", "eligible"],
  ["1.2", "1.2.5", "eligible"],
  ["1.2.x", "1.3.x", "eligible"],
  [">=1.2, <1.5", ">=1.3,<1.6", "eligible"],
  ["v2.0.0+incompatible", "v2.1.0+incompatible", "eligible"],
  ["^1.2.3", "^2.0.0", "major"],
  [">=1.2 <2", ">=1.3 <3", "major"],
  [">=1.2 <2.0", ">=1.2 <2.1", "major"],
  ["0.4.1", "0.5.0", "zero-minor"],
  ["<0.5.0", "<0.5.1", "zero-minor"],
  ["1.10.0", "1.9.0", "downgrade"],
  ["1.2.3", "1.2.4-rc.1", "pre-release"],
  ["v0.0.0-20240101000000-abcdef123456", "v0.0.0-20250101000000-abcdef123456", "pre-release"],
  ["^1.2.3", ">=1.2.4", "unknown-step"],
  ["^1.2.3", "^1.2.4 || ^2", "unknown-step"],
  ["^1.2.3", "^1.2.4 || *", "unknown-step"],
  ["1.2.3", "latest", "unknown-step"],
  ["1.2.3", "1.2.4+a.tgz", "changed-source"],
  ["0.9.1+spec-1.0.0", "0.9.2+spec-1.1.0", "eligible"],
  ["0.9.1+spec-1.0.0", "0.9.1+spec-1.1.0", "unknown-step"],
  ["1.2.3", "mallory/a#1.2.4", "changed-source"],
])("%s to %s: %s", (from, to, expected) => {
  expect(verdict(from, to)).toBe(expected);
});

test.each([
  ["==2.1", "==2.1.0.1", "eligible"],
  ["==2.1", "==2.1.post1", "eligible"],
  ["==2.1.*", "==2.2.*", "eligible"],
  ["~=2.1", "~=2.2", "eligible"],
  ["==2.1", "==2.2rc1", "pre-release"],
  ["==2.1", "==2.2.dev1", "pre-release"],
  ["==2.1", "==1!2.2", "major"],
  ["==2.1+cpu", "==2.2+cu121", "unknown-step"],
  ["!=2.1", "!=2.2", "unknown-step"],
  ["~=0.4.0", "~=0.4", "unknown-step"],
])("in Python, %s to %s: %s", (from, to, expected) => {
  expect(verdict(from, to, pythonVersioning)).toBe(expected);
});

const version = fc.tuple(fc.nat(2), fc.nat(11), fc.nat(11));
const operator = fc.constantFrom("", "^", "~", "=", "==", ">=", "~=");

test("a step is eligible exactly when it goes up within a compatible line", async () => {
  const property = fc.property(operator, version, version, (prefix, from, to) => {
    const compatible = from[0] === to[0] && (from[0] > 0 || from[1] === to[1]);
    const later = to[1] > from[1] || (to[1] === from[1] && to[2] > from[2]);

    for (const versioning of [semanticVersioning, pythonVersioning]) {
      expect(verdict(prefix + from.join("."), prefix + to.join("."), versioning) === "eligible").toBe(
        compatible && later,
      );
    }
  });

  await fc.assert(property, { seed: 1, numRuns: 500 });
});

test("a parsed range loses nothing but spaces", async () => {
  const piece = fc.constantFrom(..."1 2.0 1.2.3 .x .* ^ ~ >= < , || - # a / +b".split(" "), " ");
  const property = fc.property(fc.array(piece, { maxLength: 5 }), (pieces) => {
    const text = pieces.join("");
    const range = parseRange(text, semanticVersioning);
    fc.pre(range !== undefined);

    const rebuilt = range.bounds.reduce((shape, bound) => shape.replace("#", bound.version), range.shape);
    expect(rebuilt).toBe(text.replaceAll(" ", ""));
  });

  await fc.assert(property, { seed: 1, numRuns: 300 });
});
