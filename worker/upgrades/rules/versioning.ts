import * as pep440 from "@renovatebot/pep440";
import { compare, parse } from "semver";
import type { Versioning } from "./ecosystem.ts";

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
