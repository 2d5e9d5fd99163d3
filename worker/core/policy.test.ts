import { expect, test } from "vitest";
import { defaultPolicy, parsePolicy } from "./policy.ts";

const parse = (text) => parsePolicy([{ repo: "acme/widgets", text }]);
const CLEAN = "labelAll: true\nreviewers:\n  - bob\n";

test.for([
  ["a byte-order mark", `\uFEFF${CLEAN}`],
  ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
  ["lone CRs after a comment", `# Ours\n${CLEAN}`.replaceAll("\n", "\r")],
  ["no-break spaces", CLEAN.replaceAll(" ", "\u00a0")],
  ["comments and a document marker", `---\n# Ours\n${CLEAN}  # - carol\n`],
  ["no final newline", CLEAN.trimEnd()],
  ["an @ before a login", 'labelAll: true\nreviewers: ["@bob"]'],
  ["a list that is commented out", `${CLEAN}holdLabels:\n  # - wip\n`],
])("%s reads like a clean file", ([, text]) => {
  expect(parse(text)).toEqual({ policy: { ...defaultPolicy, labelAll: true, reviewers: ["bob"] } });
});

test.for(["", "\n", "# nothing yet\n", "\uFEFF"])("%j gives the defaults", (text) => {
  expect(parse(text)).toEqual({ policy: defaultPolicy });
});

test.for([
  ["labelAll: true\nautomerge: true\n", 'line 2: unknown key "automerge"; did you mean "autoMerge"?'],
  ["\n\nautoMerge: yes\n", "line 3: autoMerge"],
  ["holdLabels: hold\n", "line 1: holdLabels"],
  ["debounceMinutes: -1\n", "line 1: debounceMinutes"],
  ["labelAll: true\nlabelAll: false\n", "line 2"],
  ["reviewers:\n\t- bob\n", "line 2"],
  ["labelAll: true\nholdLabel:\n", 'line 2: unknown key "holdLabel"'],
  ["- labelAll\n", "line 1"],
  ["ignoreChecks: [*coverage]\n", "quotes"],
  ["labelAll: true\n\nignoreChecks:\n  - *coverage\n", "line 4: Put a value that starts with * in quotes"],
  ["require:\n  humanApproval:\n    - src/**\n    - **/auth/**\n", "line 4: Put a value that starts with *"],
  ["require:\n  humanApproval:\n    - src/**\n    - !src/a.ts\n", "line 4: Put a value that starts with !"],
  ["reviewers:\n  - bob\n  - [carol]\n", "line 3: reviewers[1]"],
  ["reviewers:\n  - bob\n  -\n", "line 3: reviewers[1]"],
  ["labelAl: true\n\nautomerge: true\n", 'did you mean "labelAll"?; line 3: unknown key "automerge"'],
  ["require:\n  humanApproval: []\n  agentReview: 1\n", 'line 3: require: unknown key "agentReview"; did you'],
  ["require:\n\n  agentReviews: 1.5\n", "line 3: require.agentReviews"],
  ["require:\n  humanApproval: [/]\n", "line 2: require.humanApproval[0]: names no file"],
  [undefined, "Save it as UTF-8"],
])("%j is refused with its line", ([text, message]) => {
  expect(parse(text).error).toContain(message);
});

test("the repository's file lies over the owner's, and a mistake names the file that has it", () => {
  const owner = { repo: "acme/.github", text: "labelAll: true\nciGraceSeconds: 5" };
  const own = { repo: "acme/widgets", text: "ciGraceSeconds: 9" };

  expect(parsePolicy([owner, own]).policy).toMatchObject({ labelAll: true, ciGraceSeconds: 9 });
  expect(parsePolicy([{ ...owner, text: "x: 1" }, own]).error).toContain("in acme/.github");
});

test("a file that sets one requirement keeps the owner's other one, as does a requirement with no value", () => {
  const owner = { repo: "acme/.github", text: 'require:\n  humanApproval: ["migrations/**"]' };
  const own = { repo: "acme/widgets", text: "require:\n  agentReviews: 2\n  humanApproval:\n    # - src/**\n" };

  expect(parsePolicy([owner, own]).policy.require).toEqual({ agentReviews: 2, humanApproval: ["migrations/**"] });
});

const many = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join("");

test.for([
  ["unknown keys", many(40_000, (index) => `key${index}: 1\n`)],
  ["aliases", `ignoreChecks:\n${many(20_000, (index) => `- &a${index} x\n- *a${index}\n`)}`],
  ["nested lists", "[".repeat(400_000)],
])("a file of very many %s is refused unparsed", ([, text]) => {
  expect(parse(text).error).toMatch(/line \d+: the file has too many entries/);
});

test("full lists and any amount of comments fit", () => {
  const items = many(200, (index) => `  - name${index} # why\n`);
  const lists = ["ignoreAuthors", "ignoreChecks", "reviewers", "knownAgentLogins", "holdLabels"];
  const text = many(20_000, () => "# A remark\n") + lists.map((key) => `${key}:\n${items}`).join("");

  expect(parse(text).policy.reviewers).toHaveLength(200);
});

test("a repository that lets Actions merge keeps its owner's rules for upgrades", () => {
  const files = [
    { repo: "acme/.github", text: "upgrades: { rules: [{ allow: patch }] }" },
    { repo: "acme/widgets", text: "upgrades: { actions: true }" },
  ];

  expect(parsePolicy(files)).toMatchObject({ policy: { upgrades: { actions: true, rules: [{ allow: "patch" }] } } });
});
