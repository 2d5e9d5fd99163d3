import type { Dependency, Ecosystem } from "../ecosystem.ts";
import { tagVersioning } from "../versioning.ts";
import { atGitRef, type YamlValue, yamlStatements } from "../yaml-values.ts";

function readRevision({ text, commented, beside }: YamlValue): Dependency | undefined {
  // A URL can hold a token, and names are shown.
  const name = String(beside("repo")).replace(/^[\w+]+:\/\/(?:[^/]*@)?|(?:\.git)?\/?(?:\?.*)?$/g, "");
  const dependency = atGitRef(name, text, commented);

  return dependency && { ...dependency, development: true };
}

export const preCommit: Ecosystem = {
  name: "pre-commit",
  versioning: tagVersioning,
  canonical: (name) => name,
  manifests: [
    {
      path: /(?:^|\/)\.pre-commit-config\.ya?ml$/,
      read: (text) => yamlStatements(text, ["repos.*.rev"], readRevision),
    },
  ],
  lockfiles: [],
};
