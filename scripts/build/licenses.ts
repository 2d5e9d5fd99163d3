import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Metafile } from "esbuild";

export const LICENSES_FILE = "third-party-licenses.txt";

const PACKAGE_FOLDER = /^.*node_modules[/\\](@[^/\\]+[/\\])?[^/\\]+/;
const LEGAL_FILE = /^(licen[cs]e|copying|notice)/i;

/** The folders of the packages that a bundle took code from. */
export function bundledPackages({ inputs }: Metafile, workingDirectory: string): string[] {
  // Matched before it is resolved, since the working directory may itself lie in a node_modules.
  const folders = Object.keys(inputs).flatMap((path) => PACKAGE_FOLDER.exec(path)?.[0] ?? []);

  return [...new Set(folders)].map((folder) => resolve(workingDirectory, folder));
}

/** Each package's licence and notices, which have to travel with its code. */
export function licensesOf(packages: string[]): string {
  const entries = new Set(packages.map(describePackage));

  return ["Pullwire's bundles contain code from these packages.", ...[...entries].toSorted()].join(
    `\n\n${"-".repeat(80)}\n\n`,
  );
}

function describePackage(folder: string): string {
  const read = (file: string): string => readFileSync(join(folder, file), "utf8").trim();
  const { name, version, license, author } = JSON.parse(read("package.json"));

  const texts = readdirSync(folder)
    .filter((file) => LEGAL_FILE.test(file))
    .map(read);
  if (!license && texts.length === 0) throw new Error(`${name} states no licence, so it cannot be bundled.`);

  const credit = author ? `, by ${author.name ?? author}` : "";
  return [`${name} ${version} (${license ?? "see below"})${credit}`, ...texts].join("\n\n");
}
