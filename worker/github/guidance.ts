import { z } from "zod";
import type { RepoRef } from "../core/reference.ts";
import { CONTEXT_FILES, CONTEXT_FOLDERS, SKILLS_FOLDER, type TextFile } from "../review/rules/guidance.ts";
import type { GitHub } from "./client.ts";
import { readObjects } from "./contents.ts";
import { maybe } from "./graphql.ts";

const BLOB = "__typename ... on Blob { text }";
const PATHS = [...CONTEXT_FILES, ...CONTEXT_FOLDERS, SKILLS_FOLDER];

const blobShape = { __typename: z.string(), text: maybe(z.string()) };
const entrySchema = z.object({ name: z.string(), object: maybe(z.object(blobShape)) });

const GUIDANCE = {
  name: "Guidance",
  selection: `${BLOB} ... on Tree { entries { name object { ${BLOB} } } }`,
  schema: z.object({ ...blobShape, entries: z.array(entrySchema).default([]) }),
};

/** Reads the instructions for agents and the repository's checklists, at one commit and in one query. */
export async function readGuidanceFiles(
  github: GitHub,
  repo: RepoRef,
  sha: string,
): Promise<{ context: TextFile[]; skills: TextFile[] }> {
  const expressions = PATHS.map((path) => `${sha}:${path}`);
  const objects = await readObjects(github, repo, expressions, GUIDANCE);

  const under = (path: string): TextFile[] => {
    const found = objects.get(`${sha}:${path}`);
    const inside = found?.entries.map(({ name, object }) => ({ path: `${path}/${name}`, object })) ?? [];

    return [{ path, object: found }, ...inside].flatMap(({ path, object }) =>
      object?.__typename === "Blob" ? { path, text: object.text } : [],
    );
  };

  return { context: [...CONTEXT_FILES, ...CONTEXT_FOLDERS].flatMap(under), skills: under(SKILLS_FOLDER) };
}
