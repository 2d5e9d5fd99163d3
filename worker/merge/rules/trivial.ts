import { type ChangedFile, isPlainFile, lacksMode, lacksOrigin, pathsOf } from "../../core/changed-file.ts";
import type { Reason } from "../../core/reason.ts";
import type { ReasonCode } from "../../core/reason-codes.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import { quoteAll } from "../../core/text.ts";
import { governs } from "./guarded-paths.ts";
import { oversize, type SizeLimits, tighten, unlisted } from "./size.ts";

const PROSE = /[^/]\.(?:md|markdown|rst|adoc|asciidoc)$/i;
const PICTURE_IN_DOCS = /(?:^|\/)docs?\/.*\.(?:png|jpe?g|gif|webp|avif)$/i;
const EDITORCONFIG = /(?:^|\/)\.editorconfig$/;

// Suffixes are spelled out, since `LICENSE.js` and `license-keys.txt` are not licences.
const LICENCE =
  /(?:^|\/)(?:(?:mit-|un)?licen[cs]e|copying)(?:[-.](?:mit|apache|bsd|isc|mpl|[al]?gpl|lesser|cc0)(?:-?v?\d(?:\.\d)?)?)?(?:\.txt)?$/i;

// `config.yml` sits among the templates but holds settings.
const ISSUE_TEMPLATE = /^\.github\/issue_template(?:\.md|\/(?!config\.)[^/]+\.(?:md|ya?ml))$/i;
const COMMUNITY_PAGE =
  /^\.github\/(?:readme|contributing|code_of_conduct|security|support|governance|pull_request_template)\.md$/i;

/** Hidden files and folders belong to tools, which act on Markdown too: workflows, changesets, rules for agents. */
const HIDDEN = /(?:^|\/)\./;
const MISLEADING_CHARACTER = /[\p{C}\\]/u;

function isPicture(path: string): boolean {
  return PICTURE_IN_DOCS.test(path);
}

/** Why a file at this path is not trivial, if it is not. */
function objectionTo(path: string): string | undefined {
  if (MISLEADING_CHARACTER.test(path)) return "the name holds an invisible character or a backslash";
  if (ISSUE_TEMPLATE.test(path) || COMMUNITY_PAGE.test(path)) return undefined;

  if (![PROSE, LICENCE, PICTURE_IN_DOCS, EDITORCONFIG].some((pattern) => pattern.test(path)))
    return "not prose, a licence, a picture in docs, an issue template or .editorconfig";

  return HIDDEN.test(path.replace(EDITORCONFIG, ""))
    ? "hidden or in a hidden folder, where tools may act on it"
    : undefined;
}

function naming(paths: readonly string[], code: ReasonCode, problem: string): Reason[] {
  return paths.length > 0 ? [{ code, detail: `${problem}: ${quoteAll(paths)}` }] : [];
}

/** GitHub counts no lines in a binary file or a huge diff, so the cap on lines would not hold for it. */
export function isUncounted({ path, additions, deletions, sameContent }: ChangedFile): boolean {
  return additions + deletions === 0 && !sameContent && !objectionTo(path) && !isPicture(path);
}

/** Every reason why these changes are not trivial. A renamed or copied file is checked under both of its paths. */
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

const TRIVIAL_CAPS: SizeLimits = { maxFiles: 10, maxLines: 200 };

export function expediteRefusals(pull: Snapshot, files: readonly ChangedFile[], asked: Partial<SizeLimits>): Reason[] {
  const content = files.length > 0 || pull.changedFiles === 0 ? nonTrivial(files) : [];

  return [...content, ...oversize(pull, files, tighten(TRIVIAL_CAPS, asked)), ...unlisted(pull, files)];
}
