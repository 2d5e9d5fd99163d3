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

export function isPicture(path: string): boolean {
  return PICTURE_IN_DOCS.test(path);
}

/** Why a file at this path is not trivial, if it is not. */
export function objectionTo(path: string): string | undefined {
  if (MISLEADING_CHARACTER.test(path)) return "the name holds an invisible character or a backslash";
  if (ISSUE_TEMPLATE.test(path) || COMMUNITY_PAGE.test(path)) return undefined;

  if (![PROSE, LICENCE, PICTURE_IN_DOCS, EDITORCONFIG].some((pattern) => pattern.test(path)))
    return "not prose, a licence, a picture in docs, an issue template or .editorconfig";

  return HIDDEN.test(path.replace(EDITORCONFIG, ""))
    ? "hidden or in a hidden folder, where tools may act on it"
    : undefined;
}
