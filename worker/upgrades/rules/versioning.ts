import * as pep440 from "@renovatebot/pep440";
import { compare, parse } from "semver";
import type { Version, Versioning } from "./ecosystem.ts";

/** Ranges may leave out the last parts of a version: `1.2` starts at `1.2.0`. */
function complete(text: string): string {
  return /^\d+(?:\.\d+)?$/.test(text) ? `${text}.0.0`.split(".", 3).join(".") : text;
}

export const semanticVersioning: Versioning = {
  parse(text) {
    const version = parse(complete(text));
    if (!version) return undefined;

    const { major, minor, patch, prerelease } = version;

    return { release: [major, minor, patch], epoch: 0, prerelease: prerelease.length > 0 };
  },
  compare: (left, right) => compare(complete(left), complete(right)),
};

export const pythonVersioning: Versioning = {
  parse(text) {
    const version = pep440.explain(text);
    if (!version) return undefined;

    const { release, epoch, is_prerelease: prerelease, local } = version;

    return { release, epoch, prerelease, variant: local ?? undefined };
  },
  compare: pep440.compare,
};

const NUMBERED = /^(\d{1,15}(?:\.\d{1,15})*)(.*)$/;

/** For schemes that put a label after any number of parts. Two versions are in one line only under the same label. */
function numbered(read: (label: string, release: number[]) => Pick<Version, "prerelease" | "variant">): Versioning {
  function parse(text: string): Version | undefined {
    const [, numbers, label = ""] = NUMBERED.exec(text) ?? [];
    const release = numbers?.split(".").map(Number);

    return release && { release, epoch: 0, ...read(label, release) };
  }

  function compare(left: string, right: string): number {
    const [earlier = [], later = []] = [parse(left)?.release, parse(right)?.release];
    const parts = earlier.length > later.length ? earlier : later;

    return parts.map((_, index) => (earlier[index] ?? 0) - (later[index] ?? 0)).find(Boolean) ?? 0;
  }

  return { parse, compare };
}

/** A label that names an unfinished version, or that follows the number with no separator, as in `3.13.0b1`. */
const UNFINISHED =
  /^[a-z]|(?<![a-z])(?:a|b|m|alpha|beta|milestone|rc|cr|ea|eap|pre|prerelease|preview|dev|devel|develop|snapshot|nightly|canary|next|edge|unstable|experimental|incubating|test|testing|insiders?)(?![a-z])/i;

/** `v4` is a tag that moves, so nothing says which release lies between it and `v4.1.0`. */
export const tagVersioning = numbered((label, { length }) => ({ prerelease: label !== "", variant: String(length) }));

/** An image's label picks a build, as in `20.1-alpine`, and its tags move as git's do. */
export const imageVersioning = numbered((label, { length }) => ({
  prerelease: UNFINISHED.test(label),
  variant: `${length} ${label}`,
}));

/** `.Final`, a rebuild's `-1`, and a date or a commit after `.v` mark an ordinary release. */
const PLAIN_RELEASE = /^(?:[.-](?:final|release|ga|v[\da-f_]{8,})|-\d)$/i;

/** Any other label, such as `-jre`, picks a build. */
export const mavenVersioning = numbered((label) =>
  PLAIN_RELEASE.test(label)
    ? { prerelease: false, variant: "" }
    : { prerelease: UNFINISHED.test(label), variant: label.toLowerCase() },
);

export const nugetVersioning = numbered((label) => ({ prerelease: label !== "" && !label.startsWith("+") }));

export interface Bound {
  operator: string;
  version: string;
}

export interface Range {
  /** The range without its versions and spaces: `>=1.2, <2` has the shape `>=#,<#`. */
  shape: string;
  bounds: Bound[];
}

const LONGEST_RANGE = 256;
const BOUND = /([<>=!~^]*)\s*v?(\d[\w!+-]*(?:\.(?![xX*](?![\w-]))[\w!+-]+)*)/g;
const SHAPE = /^(?:(?:[<>]=?|={1,3}|!=|~[=>]?|\^)?#(?:\.[xX*])*|[,|()-])+$/;

/**
 * Splits a range from any ecosystem, or from a security alert, into its bounds. Range libraries expand `^` and `~`
 * as they parse, and so cannot say whether two ranges differ in their versions alone.
 */
export function parseRange(text: string, versioning: Versioning): Range | undefined {
  if (text.length > LONGEST_RANGE || text.includes("#")) return undefined;

  const bounds = [...text.matchAll(BOUND)].map(([, operator = "", version = ""]) => ({ operator, version }));
  const shape = text.replace(BOUND, "$1#").replace(/\s/g, "");
  const understood = SHAPE.test(shape) && bounds.every(({ version }) => versioning.parse(version));

  return understood && bounds.length > 0 ? { shape, bounds } : undefined;
}
