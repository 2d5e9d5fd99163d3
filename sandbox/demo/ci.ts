import { transform } from "esbuild";
import { skipsWorkflows } from "../runner.ts";
import type { Actor } from "./actor.ts";
import type { Pull } from "./pull.ts";

export type Pause = (seconds: number) => Promise<void>;

interface Source {
  path: string;
  text: string;
}

interface Job {
  name: string;
  seconds: number;
  problemsIn(source: Source): Promise<string[]>;
}

/** Both jobs really read the changed files, so a real fix passes. Neither runs what was pushed. */
const jobs: Job[] = [
  {
    name: "lint",
    seconds: 3,
    problemsIn: async ({ path, text }) =>
      text
        .split("\n")
        .flatMap((line, index) => (line.includes("console.log(") ? `${path}:${index + 1}: remove console.log` : [])),
  },
  {
    name: "build",
    seconds: 6,
    problemsIn: ({ path, text }) =>
      transform(text, { sourcefile: path }).then(
        () => [],
        (error: Error) => [error.message],
      ),
  },
];

/** Runs every job on the head of a pull request, unless its message says `[skip ci]`. */
export async function runCi(ci: Actor, pull: Pull, pause: Pause): Promise<void> {
  const head = await ci.rest<{ message: string }>(`GET /repos/${pull.repo}/git/commits/${pull.headSha}`);
  if (skipsWorkflows(head.message)) return;

  const sources = await changedScripts(ci, pull);
  for (const job of jobs) await pull.check(job.name, "in_progress");

  await Promise.all(
    jobs.map(async ({ name, seconds, problemsIn }) => {
      await pause(seconds);
      const problems = (await Promise.all(sources.map(problemsIn))).flat();

      const output = { title: problems[0] ?? "No problems", summary: problems.join("\n") || "No problems." };
      await pull.check(name, problems.length > 0 ? "failure" : "success", { output });
    }),
  );
}

async function changedScripts(ci: Actor, { repo, number, headSha }: Pull): Promise<Source[]> {
  const files = await ci.rest<{ filename: string; status: string }[]>(`GET /repos/${repo}/pulls/${number}/files`, {
    per_page: 100,
  });
  const scripts = files.filter((file) => file.filename.endsWith(".js") && file.status !== "removed");

  return Promise.all(
    scripts.map(async ({ filename: path }) => {
      const file = await ci.rest<{ content: string }>(`GET /repos/${repo}/contents/{path}`, { path, ref: headSha });
      return { path, text: Buffer.from(file.content, "base64").toString() };
    }),
  );
}
