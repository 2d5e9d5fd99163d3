import type { Versioning } from "./ecosystem.ts";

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
