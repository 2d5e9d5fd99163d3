import { globSync, readFileSync, statSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join, relative, sep } from "node:path";
import { type BuildOptions, build } from "esbuild";
import { packageRoot } from "../../client/cli/package.ts";
import { bundledPackages } from "./licenses.ts";

/** Contents by their path in a package. */
export type Files = Record<string, string | Uint8Array>;

export interface Bundle {
  files: Files;
  /** The folders of the packages whose code is in it. */
  packages: string[];
}

export const FOR_NODE = {
  platform: "node",
  target: "node22",
  // Some packages' `main` loads their other files in a way that a bundler cannot follow.
  mainFields: ["module", "main"],
} satisfies BuildOptions;

export const COMMAND = {
  ...FOR_NODE,
  entryPoints: { main: "client/cli/main.ts", hook: "client/cli/hook.ts" },
  outdir: "dist/cli",
  // What a command imports lazily stays out of the start.
  splitting: true,
  // Bundled CommonJS asks for Node's own modules by `require`.
  banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
} satisfies BuildOptions;

export async function bundle(options: BuildOptions): Promise<Bundle> {
  const { outputFiles, metafile } = await build({
    ...options,
    absWorkingDir: packageRoot,
    bundle: true,
    format: "esm",
    write: false,
    metafile: true,
    logLevel: "warning",
  });

  return {
    files: Object.fromEntries(outputFiles.map(({ path, contents }) => [pathInPackage(path), contents])),
    packages: bundledPackages(metafile, packageRoot),
  };
}

/** The checkout's files that match, as they are. */
export function filesMatching(...patterns: string[]): Files {
  const paths = globSync(patterns, { cwd: packageRoot })
    .toSorted()
    .map((path) => join(packageRoot, path));

  return Object.fromEntries(
    paths.filter((path) => statSync(path).isFile()).map((path) => [pathInPackage(path), readFileSync(path)]),
  );
}

export function isExecutable(content: Files[string]): boolean {
  return Buffer.from(content.slice(0, 2)).toString() === "#!";
}

export async function writeFiles(directory: string, files: Files): Promise<void> {
  for (const [path, content] of Object.entries(files)) {
    await mkdir(dirname(join(directory, path)), { recursive: true });
    await writeFile(join(directory, path), content, { mode: isExecutable(content) ? 0o755 : 0o644 });
  }
}

function pathInPackage(path: string): string {
  return relative(packageRoot, path).replaceAll(sep, "/");
}
