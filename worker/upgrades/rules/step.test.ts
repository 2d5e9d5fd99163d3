import * as fc from "fast-check";
import { expect, test } from "vitest";
import { kindOf } from "./step.ts";
import {
  imageVersioning,
  mavenVersioning,
  nugetVersioning,
  parseRange,
  pythonVersioning,
  semanticVersioning,
  tagVersioning,
} from "./versioning.ts";

const verdict = (from: string, to: string, versioning = semanticVersioning) =>
  kindOf(from, to, versioning).replace(/^(?:patch|minor)$/, "eligible");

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
  [">=0.4 <1", ">=0.5 <2", "major"],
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

const schemes = { tag: tagVersioning, image: imageVersioning, maven: mavenVersioning, nuget: nugetVersioning };

test.each<[keyof typeof schemes, string, string, string]>([
  ["tag", "v4.9.0", "v4.10.0", "minor"],
  ["tag", "v0.10.0.1", "v0.10.0.2", "patch"],
  ["tag", "v4", "v5", "major"],
  ["tag", "v4", "v4.1.0", "unknown-step"],
  ["tag", "v4.1.0", "v4.1.1-x", "pre-release"],
  ["tag", "1234567", "1234568", "major"],
  ["image", "20.1-alpine3.19", "20.2-alpine3.19", "minor"],
  ["image", "20.1-alpine3.19", "20.2-alpine4.0", "unknown-step"],
  ["image", "20.1-bookworm", "20.2-trixie", "unknown-step"],
  ["image", "3.13.0b1-slim", "3.13.1b1-slim", "pre-release"],
  ["image", "3.13-rc-slim", "3.14-rc-slim", "pre-release"],
  ["image", "1.2", "latest", "unknown-step"],
  ["maven", "33.5.0-jre", "33.6.0-jre", "minor"],
  ["maven", "33.5.0-jre", "33.6.0-android", "unknown-step"],
  ["maven", "4.1.99.Final", "4.1.100.Final", "patch"],
  ["maven", "9.4.1.v20230101", "9.4.2.v20240101", "patch"],
  ["maven", "6.2185.v41f4290b_a_458", "6.2189.v695a_c41f5249", "minor"],
  ["maven", "26.0.2-1", "26.1.0", "minor"],
  ["maven", "26.0.2-2", "26.0.2-1", "unknown-step"],
  ["maven", "1.26", "1.26.1", "patch"],
  ["maven", "5.1.0", "5.2.0-M1", "pre-release"],
  ["maven", "5.1.0-SNAPSHOT", "5.2.0-SNAPSHOT", "pre-release"],
  ["maven", "5.1.0.Final", "5.2.0.CR1", "pre-release"],
  ["nuget", "4.7.0.9", "4.7.0.10", "patch"],
  ["nuget", "4.7.0.10", "4.7.0.9", "downgrade"],
  ["nuget", "4.7.0-x", "4.7.1-x", "pre-release"],
])("as a %s version, %s to %s: %s", (scheme, from, to, expected) => {
  expect(kindOf(from, to, schemes[scheme])).toBe(expected);
});

test("a raised ceiling is as large a step as the first version that it lets in", () => {
  expect(["<1.2.0", "<1.2.1"].map((from) => kindOf(from, "<1.2.5", semanticVersioning))).toEqual(["minor", "patch"]);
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
