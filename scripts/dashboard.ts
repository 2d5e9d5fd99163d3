import { copyFile, readFile, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { type BuildOptions, build, type Plugin } from "esbuild";
import { packageRoot } from "../client/cli/package.ts";
import { bundledPackages, LICENSES_FILE, licensesOf } from "./build/licenses.ts";

const source = join(packageRoot, "client/web");

const common = {
  absWorkingDir: source,
  bundle: true,
  minify: true,
  target: ["chrome123", "firefox128", "safari17.5"],
  logLevel: "warning",
} satisfies BuildOptions;

/** esbuild would put a lazy page's CSS in the entry's. This makes each imported sheet travel with its own chunk. */
const sheetsWithTheirCode: Plugin = {
  name: "sheets-with-their-code",
  setup(bundler) {
    bundler.onLoad({ filter: /\.css$/ }, async ({ path }) => {
      const { outputFiles } = await build({ ...common, entryPoints: [path], write: false });
      const css = JSON.stringify(outputFiles.map(({ text }) => text).join(""));

      return { contents: `const s = new CSSStyleSheet(); s.replaceSync(${css}); document.adoptedStyleSheets.push(s);` };
    });
  },
};

/** Bundles one entry, and gives the URL that it will be served at, and the packages in it. */
async function bundle(
  entry: string,
  outDir: string,
  options: BuildOptions = {},
): Promise<{ url: string; packages: string[] }> {
  const { metafile } = await build({
    ...common,
    ...options,
    entryPoints: [entry],
    outdir: join(outDir, "assets"),
    entryNames: "[name]-[hash]",
    metafile: true,
  });

  const output = Object.entries(metafile.outputs).find(([, { entryPoint }]) => entryPoint === entry);
  if (!output) throw new Error(`esbuild wrote nothing for ${entry}.`);
  return { url: `/assets/${basename(output[0])}`, packages: bundledPackages(metafile, source) };
}

/** Writes the dashboard's static files. */
export async function buildDashboard(outDir: string): Promise<void> {
  const [script, styles] = await Promise.all([
    bundle("main.tsx", outDir, {
      format: "esm",
      splitting: true,
      // esbuild ignores a tsconfig.json under node_modules, which is where an installed copy lives.
      jsx: "automatic",
      jsxImportSource: "preact",
      plugins: [sheetsWithTheirCode],
    }),
    bundle("styles/index.css", outDir),
  ]);

  const page = await readFile(join(source, "index.html"), "utf8");
  await writeFile(
    join(outDir, "index.html"),
    page.replace("main.tsx", script.url).replace("styles/index.css", styles.url),
  );
  await writeFile(join(outDir, LICENSES_FILE), licensesOf([...script.packages, ...styles.packages]));
  for (const name of ["_headers", "icon.svg"]) await copyFile(join(source, name), join(outDir, name));
  await copyFile(join(packageRoot, "docs/policy.schema.json"), join(outDir, "policy.schema.json"));
}
