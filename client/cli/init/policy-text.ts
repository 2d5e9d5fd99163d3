import { Document, visit } from "yaml";
import type { Survey } from "./survey.ts";

interface Entry {
  why: string;
  values: Record<string, unknown>;
}

const REVIEWERS_SUGGESTED = 3;

/** What the checkout shows to be so. */
export function findings({ mergeMethod, releaseBranches, descriptionChecks }: Survey): Entry[] {
  return present([
    mergeMethod && { why: "Most of the latest pull requests were merged this way.", values: { mergeMethod } },
    releaseBranches.length > 0 && {
      why: "These branches stay in use, so a pull request into one is not part of a stack.",
      values: { longLivedBranches: releaseBranches },
    },
    descriptionChecks.length > 0 && {
      why: "These judge a pull request's title or description, which the merge queue's batches would fail.",
      values: { batchIgnoreChecks: descriptionChecks },
    },
  ]);
}

/** What is the team's to decide, filled in for this repository. */
function choices({ hasCi, hasCodecov, codeOwners, sensitivePaths, upgradeBot, hasWorkflows }: Survey): Entry[] {
  return present([
    !hasCi && {
      why: "No CI for pull requests was found here. Without a check that passes, nothing merges unless you allow it.",
      values: { allowNoChecks: true },
    },
    {
      why: "Let an agent with the merge scope have a pull request merged once it is ready, through the merge queue.",
      values: { autoMerge: true },
    },
    {
      why: "Who is asked when an agent requests a review: a login, or login/agent.",
      values: { reviewers: codeOwners.slice(0, REVIEWERS_SUGGESTED) },
    },
    {
      why: "Before a merge, require an agent's approval, and a person's where these files change.",
      values: { require: { agentReviews: 1, humanApproval: sensitivePaths } },
    },
    hasCodecov && {
      why: "Report Codecov's checks, but let them block nothing.",
      values: { ignoreChecks: ["codecov/patch", "codecov/project"] },
    },
    upgradeBot &&
      hasWorkflows && {
        why: `Let ${upgradeBot}'s upgrades of GitHub Actions merge, as its upgrades of packages can.`,
        values: { upgrades: { actions: true } },
      },
    {
      why: "Post the check pullwire/gate. Require it, and a hold or a freeze stops GitHub's merge button too.",
      values: { gateCheck: true },
    },
  ]);
}

/** Defaults are left out, since a key here overrides the one in the owner's `.github` repository. */
export function policyText(survey: Survey, serverUrl?: string): string {
  const heading = present([
    serverUrl && `# yaml-language-server: $schema=${serverUrl}/policy.schema.json`,
    "# Pullwire reads this file on the default branch. `pullwire policy check` finds mistakes in it.",
    "# To turn a setting on, remove the # before its lines.",
  ]);

  const sections = [
    heading.join("\n"),
    ...findings(survey).map(({ why, values }) => `# ${why}\n${yamlOf(values)}`),
    ...choices(survey).map(({ why, values }) => `# ${why}\n${yamlOf(values).replace(/^/gm, "# ")}`),
  ];
  return `${sections.join("\n\n")}\n`;
}

function yamlOf(values: Entry["values"]): string {
  const document = new Document(values);
  visit(document, {
    Seq: (_, list) => {
      list.flow = true;
    },
  });

  return document.toString({ lineWidth: 110, flowCollectionPadding: false }).trimEnd();
}

function present<Item>(items: (Item | false | "" | undefined)[]): Item[] {
  return items.filter((item): item is Item => Boolean(item));
}
