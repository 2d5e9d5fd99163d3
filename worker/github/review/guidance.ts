import { z } from "zod";
import type { RepoRef } from "../../rules/reference.ts";
import { CONTEXT_FILES, CONTEXT_FOLDERS, SKILLS_FOLDER, type TextFile } from "../../rules/review/guidance.ts";
import type { GitHub } from "../client.ts";
import { graphql, maybe } from "../graphql.ts";

const BLOB = "__typename ... on Blob { text }";
const PATHS = [...CONTEXT_FILES, ...CONTEXT_FOLDERS, SKILLS_FOLDER];

const blobShape = { __typename: z.string(), text: maybe(z.string()) };
const entrySchema = z.object({ name: z.string(), object: maybe(z.object(blobShape)) });
const objectSchema = z.object({ ...blobShape, entries: z.array(entrySchema).default([]) });
const replySchema = z.object({ node: z.record(z.string(), maybe(objectSchema)) });

/** Reads the instructions for agents and the repository's checklists, at one commit and in one query. */
export async function readGuidanceFiles(
  github: GitHub,
  repo: RepoRef,
  sha: string,
): Promise<{ context: TextFile[]; skills: TextFile[] }> {
  const selection = `{ ${BLOB} ... on Tree { entries { name object { ${BLOB} } } } }`;
  const fields = PATHS.map((path, index) => `p${index}: object(expression: "${sha}:${path}") ${selection}`);
  const query = `query Guidance($repo: ID!) { node(id: $repo) { ... on Repository { ${fields.join("\n")} } } }`;
  const { node } = await graphql(github, query, { repo: repo.nodeId }, replySchema);

  const under = (path: string): TextFile[] => {
    const found = node[`p${PATHS.indexOf(path)}`];
    const inside = found?.entries.map(({ name, object }) => ({ path: `${path}/${name}`, object })) ?? [];

    return [{ path, object: found }, ...inside].flatMap(({ path, object }) =>
      object?.__typename === "Blob" ? { path, text: object.text } : [],
    );
  };

  return { context: [...CONTEXT_FILES, ...CONTEXT_FOLDERS].flatMap(under), skills: under(SKILLS_FOLDER) };
}
