import { invalidField } from "../errors.ts";
import { labelJson } from "../json/issues.ts";
import type { Issue, Label, Repo } from "../state/records.ts";
import type { World } from "../state/world.ts";
import { emit } from "../webhooks/emit.ts";
import { announce, record, touch } from "./issues.ts";

const longestName = 50;

export const findLabel = (world: World, repo: Repo, name: string): Label | undefined =>
  world.db.labels.of(repo.id).find((label) => label.name.toLowerCase() === name.toLowerCase());

export const labelsOn = (world: World, issue: Issue): Label[] =>
  issue.labelIds.flatMap((id) => world.db.labels.get(id) ?? []);

export function announceLabel(world: World, sender: string, label: Label, action: string): void {
  emit(world, `label.${action}`, { repo: world.repoOf(label), sender }, () => ({ label: labelJson(world, label) }));
}

export function createLabel(
  world: World,
  sender: string,
  repo: Repo,
  fields: Pick<Label, "name"> & Partial<Label>,
): Label {
  if (fields.name.length > longestName) throw invalidField("Label", "name");
  if (findLabel(world, repo, fields.name)) throw invalidField("Label", "name", "already_exists");

  const label = world.db.labels.add({ repoId: repo.id, color: "ededed", description: null, ...fields });
  announceLabel(world, sender, label, "created");
  return label;
}

function relabel(world: World, sender: string, issue: Issue, label: Label, isOn: boolean): void {
  const others = issue.labelIds.filter((id) => id !== label.id);
  touch(world, issue, { labelIds: isOn ? [...others, label.id] : others });
  record(world, sender, issue, { type: isOn ? "LabeledEvent" : "UnlabeledEvent", label: { ...label } });
  announce(world, sender, issue, isOn ? "labeled" : "unlabeled", { label: labelJson(world, label) });
}

/** A label that the repository lacks is created, in grey. */
export function addLabels(world: World, sender: string, issue: Issue, names: string[]): void {
  const repo = world.repoOf(issue);
  for (const name of names) {
    const label = findLabel(world, repo, name) ?? createLabel(world, sender, repo, { name });
    if (!issue.labelIds.includes(label.id)) relabel(world, sender, issue, label, true);
  }
}

export function removeLabel(world: World, sender: string, issue: Issue, label: Label): void {
  relabel(world, sender, issue, label, false);
}

export function setLabels(world: World, sender: string, issue: Issue, names: string[]): void {
  const kept = names.map((name) => findLabel(world, world.repoOf(issue), name));
  for (const label of labelsOn(world, issue)) if (!kept.includes(label)) removeLabel(world, sender, issue, label);
  addLabels(world, sender, issue, names);
}
