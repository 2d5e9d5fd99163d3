import { type ChangedFile, isPlainFile, lacksMode, lacksOrigin, pathsOf } from "../../../core/changed-file.ts";
import type { Reason } from "../../../core/reason.ts";
import type { ReasonCode } from "../../../core/reason-codes.ts";
import { quoteAll } from "../../../core/text.ts";
import { isPicture, objectionTo } from "./allow-list.ts";
import { governs } from "./guarded.ts";

function naming(paths: readonly string[], code: ReasonCode, problem: string): Reason[] {
  return paths.length > 0 ? [{ code, detail: `${problem}: ${quoteAll(paths)}` }] : [];
}

/** GitHub counts no lines in a binary file or a huge diff, so the cap on lines would not hold for it. */
export function isUncounted({ path, additions, deletions, sameContent }: ChangedFile): boolean {
  return additions + deletions === 0 && !sameContent && !objectionTo(path) && !isPicture(path);
}

/** Every reason why these changes are not trivial. A renamed or copied file is judged by both of its paths. */
export function nonTrivial(files: readonly ChangedFile[]): Reason[] {
  if (files.length === 0) return [{ code: "no-changes", detail: "no changed file is listed" }];

  const paths = files.flatMap(pathsOf);
  const source = Map.groupBy(
    paths.filter((path) => !governs(path)),
    objectionTo,
  );
  const special = files.filter((file) => !isPlainFile(file)).map((file) => file.path);
  const uncounted = files.filter((file) => isPlainFile(file) && isUncounted(file)).map((file) => file.path);
  const unreadable = files.filter((file) => lacksMode(file) || lacksOrigin(file)).map((file) => file.path);

  return [
    ...[...source].flatMap(([objection, found]) => (objection ? naming(found, "not-trivial", objection) : [])),
    ...naming(paths.filter(governs), "guarded-path", "code owners, policy and agents' instructions are never trivial"),
    ...naming(special, "file-mode", "symlinks, submodules, executables and mode changes are never trivial"),
    ...naming(uncounted, "uncounted", "binary, UTF-16 or too large for GitHub to count its lines"),
    ...naming(unreadable, "unreadable", "could not read the file mode or the earlier path"),
  ];
}
