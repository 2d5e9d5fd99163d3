import { posix } from "node:path";
import { type BuildFailure, build, type Plugin } from "esbuild";
import { skipsWorkflows } from "../runner.ts";
import type { Actor } from "./actor.ts";
import type { Pull } from "./pull.ts";

export type Pause = (seconds: number) => Promise<void>;

/** The text of each `.js` file of a commit, by path. */
type Scripts = Map<string, string>;

interface Job {
  name: string;
  seconds: number;
  problemsIn(scripts: Scripts): string[] | Promise<string[]>;
}

/** Both jobs really read the tree, so a real fix passes. Neither runs what was pushed. */
const jobs: Job[] = [
  { name: "lint", seconds: 3, problemsIn: lint },
  { name: "build", seconds: 6, problemsIn: bundle },
];

function lint(scripts: Scripts): string[] {
  return [...scripts].flatMap(([path, text]) =>
    text
      .split("\n")
      .flatMap((line, index) => (line.includes("console.log(") ? `${path}:${index + 1}: remove console.log` : [])),
  );
}

/** Finds syntax errors, and imports of names that a script does not export. */
async function bundle(scripts: Scripts): Promise<string[]> {
  const entryPoints = [...scripts.keys()];
  const plugins = [resolveIn(scripts)];

  return build({ entryPoints, plugins, bundle: true, write: false, outdir: "out", logLevel: "silent" }).then(
    () => [],
    ({ errors }: BuildFailure) =>
      errors.map(({ location, text }) => `${location?.file}:${location?.line}: ${text}`.replaceAll("commit:", "")),
  );
}

/** Whatever is not one of the scripts counts as a package, so nothing is read from this machine's disk. */
function resolveIn(scripts: Scripts): Plugin {
  return {
    name: "commit",
    setup({ onResolve, onLoad }) {
      onResolve({ filter: /./ }, ({ path, importer }) => {
        const target = posix.join(posix.dirname(importer), path);
        return scripts.has(target) ? { path: target, namespace: "commit" } : { path, external: true };
      });
      onLoad({ filter: /./, namespace: "commit" }, ({ path }) => ({ contents: scripts.get(path) }));
    },
  };
}

/** Runs every job on the head of a pull request, unless its message says `[skip ci]`. */
export async function runCi(ci: Actor, pull: Pull, pause: Pause): Promise<void> {
  const head = await ci.rest<{ message: string }>(`GET /repos/${pull.repo}/git/commits/${pull.headSha}`);
  if (skipsWorkflows(head.message)) return;

  const scripts = await readScripts(ci, pull);
  for (const job of jobs) await pull.check(job.name, "in_progress");

  await Promise.all(
    jobs.map(async ({ name, seconds, problemsIn }) => {
      await pause(seconds);
      const problems = await problemsIn(scripts);

      const output = { title: problems[0] ?? "No problems", summary: problems.join("\n") || "No problems." };
      await pull.check(name, problems.length > 0 ? "failure" : "success", { output });
    }),
  );
}

async function readScripts(ci: Actor, { repo, headSha }: Pull): Promise<Scripts> {
  type Tree = { tree: { path: string; type: string; sha: string }[] };
  const { tree } = await ci.rest<Tree>(`GET /repos/${repo}/git/trees/${headSha}`, { recursive: 1 });
  const scripts: Scripts = new Map();

  for (const { path, sha } of tree.filter(({ path, type }) => type === "blob" && path.endsWith(".js"))) {
    const { content } = await ci.rest<{ content: string }>(`GET /repos/${repo}/git/blobs/${sha}`);
    scripts.set(path, Buffer.from(content, "base64").toString());
  }

  return scripts;
}
