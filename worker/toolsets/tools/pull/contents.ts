import { pullInput, shaInput } from "../../../api/tool.ts";
import { pageOf } from "../../../core/paging.ts";
import { Problem, unless } from "../../../core/problem.ts";
import { quote, shortSha } from "../../../core/text.ts";
import { githubAs } from "../../../durable/env.ts";
import { LISTED_FILES } from "../../../github/changed-files.ts";
import { streamFile } from "../../../github/contents.ts";
import { type FileDiff, findFileDiff, readBetween, readDiffPage, shortened } from "../../../github/diffs.ts";
import { readLines } from "../../rules/logs/lines.ts";
import { pageReader } from "../../rules/logs/pages.ts";
import { offset, path } from "../inputs.ts";
import { toolAction } from "../toolset.ts";

export const diff = toolAction({
  scope: "read",
  input: { ...pullInput, path: path.optional(), since: shaInput.optional().describe("A commit's SHA"), offset },

  async run({ path, since, offset = 0, ...input }, call) {
    const { ref, object } = await call.pull(input);
    const github = githubAs(call.env, call.agent);
    const { headSha, changedFiles } = await object.actions.reading.outline(ref);

    if (!since) {
      if (path) return { headSha, ...(await patchPage(await findFileDiff(github, ref, path), path, offset)) };

      const omitted = changedFiles > LISTED_FILES ? `GitHub lists only the first ${LISTED_FILES} files.` : undefined;
      return { headSha, total: changedFiles, ...(await readDiffPage(github, ref, offset)), omitted };
    }

    const between = await unless(["not-found"], readBetween(github, { repo: ref.repo, baseSha: since, headSha }));
    if (!between) throw new Problem("input", `${shortSha(since)} shares no history with the head. Leave out since.`);

    const { files, diverged, truncated } = between;
    const page = path
      ? await patchPage(
          files.find((changed) => changed.path === path),
          path,
          offset,
        )
      : pageOf(files.map(shortened), offset);

    return {
      headSha,
      ...page,
      rewritten: diverged
        ? "The branch was rewritten, so this is all that changed since the two last agreed."
        : undefined,
      omitted: truncated ? "GitHub compares only 300 files. Leave out since to see the others." : undefined,
    };
  },
});

async function patchPage(file: FileDiff | undefined, path: string, offset: number): Promise<object> {
  if (!file) throw new Problem("input", `This diff does not change ${quote(path)}. Leave out path to list its files.`);
  if (!file.untrusted) return file;

  const { text, nextOffset } = await readLines([file.untrusted.patch], pageReader(offset));
  return { ...file, untrusted: { patch: text }, nextOffset };
}

export const file = toolAction({
  scope: "read",
  input: { ...pullInput, path, sha: shaInput.optional().describe("file: by default the head"), offset },

  async run({ path, offset = 0, ...input }, call) {
    const { ref, object } = await call.pull(input);
    const sha = input.sha ?? (await object.actions.reading.outline(ref)).headSha;

    const chunks = await streamFile(githubAs(call.env, call.agent), ref.repo, path, sha);
    const { text, nextOffset } = await readLines(chunks, pageReader(offset));
    return { path, sha, firstLine: offset + 1, untrusted: { text }, nextOffset };
  },
});
