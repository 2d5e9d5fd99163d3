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
