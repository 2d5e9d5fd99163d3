import { type ChangedFile, lacksOrigin, pathsOf } from "../../core/changed-file.ts";
import { given, type Reason } from "../../core/reason.ts";
import { quoteAll } from "../../core/text.ts";

const oneOf = (words: string): string => `(?:${words.trim().split(/\s+/).join("|")})`;

/** Hosts keep their settings in `.name/`, `.namerules`, `.nameignore`, `.name.json` and the like. */
const HOSTS = oneOf(`
  agent agents ai aiassistant aider amazonq amp augment bolt claude cline codebuddy codeium coderabbit codex cody
  continue copilot crush cursor devin factory gemini goose idx jules junie kilo kilocode kiro mcp opencode openhands
  pi qoder qodo qwen replit roo rovodev ruler rulesync sourcegraph specify tabnine trae vibe warp windsurf zed
`);

const INSTRUCTION_NAMES = oneOf(`
  agents? claude cline codebuddy codex conventions copilot crush cursor devin gemini goose iflow jules opencode qwen
  replit skill warp windsurf prompts? instructions review bugbot system append_system system[-_]prompt
`);

const PROSE = "(?:md|mdx|markdown|txt|rst|adoc|asciidoc)";

const agentInstructions = [
  new RegExp(`(?:^|/)\\.${HOSTS}(?:rules|ignore|hints|modes)?(?:[-_./]|$)`),
  new RegExp(`(?:^|/)${INSTRUCTION_NAMES}(?:\\.[^/]*)?\\.${PROSE}$`),
  new RegExp(`(?:^|/)(?:agents?|claude|gemini|copilot|codex)[-_][^/]*\\.${PROSE}$`),
  new RegExp(`[-_.](?:instructions|prompt|agent|chatmode|skill)\\.${PROSE}$`),
  /\.(?:mdc|prompt|prompty|prompt\.ya?ml)$/,
  /(?:^|\/)(?:\.?skills?|\.?prompts?|memory-bank|microagents)(?:\/|$)/,
  /(?:^|\/)(?:\.rules|mcp\.json|opencode\.jsonc?|gemini-extension\.json|llms(?:-full)?\.txt)$/,
  /(?:^|\/)\.[^/]+\/(?:rules|commands|agents|instructions|chatmodes|steering)\//,
  // Plugins keep subagents, slash commands and rules in plain folders. Under docs/ the same names hold prose.
  /^(?!(?:.*\/)?docs?\/)(?:.*\/)?(?:agents|subagents|commands|rules|instructions)\/.*\.md$/,
];

/** The path as the most forgiving file system would see it: there, `agentſ.MD.` opens `AGENTS.md`. */
function fold(path: string): string {
  const visible = path.normalize("NFKC").replace(/\p{C}/gu, "").toUpperCase().toLowerCase();

  return visible
    .split(/[/\\]/)
    .map((segment) => segment.replace(/(?<![. ])[. ]+$/, ""))
    .join("/");
}

/** Whether the file says who must review, how Pullwire behaves, or what a coding agent does. */
export function governs(path: string): boolean {
  const folded = fold(path);

  return (
    /(?:^|\/)(?:codeowners(?:\.md)?$|\.github\/pullwire)/.test(folded) ||
    agentInstructions.some((pattern) => pattern.test(folded))
  );
}

export function isGuarded(path: string): boolean {
  return governs(path) || /(?:^|\/)\.github(?:\/|$)/.test(fold(path));
}

/** What a monitor's auto-merge leaves to a person, whatever else is true. */
export function guardedPaths(files: readonly ChangedFile[]): Reason[] {
  const guarded = files.flatMap(pathsOf).filter(isGuarded);
  const unknown = files.filter(lacksOrigin).map((file) => file.path);

  return given([
    guarded.length > 0 && {
      code: "guarded-path",
      detail: `a person must merge changes to .github/, CODEOWNERS or agents' instructions: ${quoteAll(guarded)}`,
    },
    unknown.length > 0 && { code: "unreadable", detail: `could not read the earlier path of ${quoteAll(unknown)}` },
  ]);
}
