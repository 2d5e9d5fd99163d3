// Git has too many options that write or run something to list them, so only those named here pass. Names are
// matched whole, because git also accepts abbreviations (`--out=f`) and clusters (`-nOvim`).

const DIFF = [
  /^--(patch|no-patch|stat|shortstat|numstat|summary|name-only|name-status|check|word-diff|function-context)$/,
  /^--(ignore-all-space|ignore-space-change|ignore-blank-lines|find-renames|no-renames|no-color)$/,
  /^--(stat|unified|diff-filter)=\w+$/,
  /^-([pswbWMR]|U\d+)$/,
];

const HISTORY = [
  /^--(oneline|graph|decorate|reverse|follow|all|first-parent|merges|no-merges|left-right|abbrev-commit)$/,
  /^--(max-count|skip|since|until|author|grep|date)=/,
  // %G… has git start the program that verifies signatures.
  /^--(format|pretty)=(?!.*%[-+ ]?G)/s,
  /^-(i|n\d*|\d+)$/,
  /^-[SGL]/,
];

const NO_DRIVERS = ["--no-ext-diff", "--no-textconv"];
// Looking into a submodule starts another git, under that submodule's own configuration.
const NO_SUBMODULES = "--ignore-submodules=dirty";

interface Subcommand {
  options: RegExp[];
  forced?: string[];
}

const subcommands = new Map<string, Subcommand>([
  ["status", { options: [/^--(short|branch|porcelain|ignored)$/, /^-(s|b|sb|uall|uno)$/], forced: [NO_SUBMODULES] }],
  ["diff", { options: [...DIFF, /^--(cached|staged|merge-base)$/], forced: [...NO_DRIVERS, NO_SUBMODULES] }],
  ["log", { options: [...DIFF, ...HISTORY], forced: NO_DRIVERS }],
  ["show", { options: [...DIFF, ...HISTORY], forced: NO_DRIVERS }],
  ["blame", { options: [/^-[wsMC]$/, /^-L/], forced: ["--no-textconv"] }],
  ["grep", { options: [/^-[nilwcEFP]+$/, /^-[ABC]\d*$/, /^-e/, /^--(cached|untracked)$/], forced: ["--no-textconv"] }],
  ["ls-files", { options: [/^--(cached|others|modified|deleted|exclude-standard)$/] }],
  ["ls-tree", { options: [/^-r$/, /^--name-only$/] }],
  ["merge-base", { options: [/^--(all|is-ancestor|fork-point)$/] }],
  ["rev-parse", { options: [/^--(abbrev-ref|short|verify|show-toplevel)$/] }],
  ["show-ref", { options: [/^--(heads|tags)$/] }],
]);

export const SUBCOMMANDS = [...subcommands.keys()];

/** The arguments to give git, or an error if they could do more than read. */
export function readOnlyArguments([name = "", ...rest]: string[]): string[] {
  const subcommand = subcommands.get(name);
  if (!subcommand)
    throw new Error(`${JSON.stringify(name)} is not allowed. Start with one of: ${SUBCOMMANDS.join(", ")}.`);

  // What follows `--` is checked too: an option that takes a value can swallow the `--`.
  const options = rest.filter((argument) => argument.startsWith("-") && argument !== "--");
  const refused = options.find((option) => !subcommand.options.some((allowed) => allowed.test(option)));
  if (refused !== undefined) {
    throw new Error(
      `${JSON.stringify(refused)} is not allowed with the read-only git ${name}. ` +
        "Leave it out; if it is a path, start it with ./",
    );
  }

  return [name, ...(subcommand.forced ?? []), ...rest];
}
