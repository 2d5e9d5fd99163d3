import type { Dependency, Ecosystem, Statement } from "../ecosystem.ts";
import { tagVersioning } from "../versioning.ts";
import { atGitRef, type YamlValue, yamlStatements } from "../yaml-values.ts";
import { imageOf } from "./docker.ts";

const PLACES = ["jobs.*.uses", "jobs.*.steps.*.uses", "runs.steps.*.uses"];
const ACTION = /^(\w[\w.-]*\/[\w./-]+)@(.+)$/;

function readUses({ text, commented }: YamlValue): Dependency | undefined {
  if (text.startsWith("docker://")) return imageOf(text);

  const [, name, ref] = ACTION.exec(text) ?? [];
  return name && ref ? atGitRef(name, ref, commented) : undefined;
}

const read = (text: string): Statement[] => yamlStatements(text, PLACES, readUses);

export const actions: Ecosystem = {
  name: "actions",
  alertName: "actions",
  versioning: tagVersioning,
  // The actions and workflows of one repository share its versions and its alerts.
  canonical: (name) => (name.startsWith("docker://") ? name : name.toLowerCase().split("/", 2).join("/")),
  manifests: [{ path: /^\.github\/workflows\/[^/]+\.ya?ml$|(?:^|\/)action\.ya?ml$/, read }],
  lockfiles: [],
};
