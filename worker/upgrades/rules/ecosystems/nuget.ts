import type { XmlElement } from "@rgrove/parse-xml";
import { z } from "zod";
import { asTool, type Section, statementsOf, versionOrTable } from "../document.ts";
import type { Ecosystem, Locked } from "../ecosystem.ts";
import { nugetVersioning } from "../versioning.ts";
import { childNamed, type Declaration, xmlStatements } from "../xml.ts";

const ITEMS = ["PackageReference", "PackageVersion", "GlobalPackageReference", "package"];

/** MSBuild takes an item's version as an attribute or as a child. packages.config has `id` and `version`. */
function declarationsIn(item: XmlElement): Declaration[] {
  const { Include, Update, id, PrivateAssets, developmentDependency } = item.attributes;
  const name = Include ?? Update ?? id;
  if (!name || !ITEMS.includes(item.name)) return [];

  const isPrivate = (PrivateAssets ?? childNamed(item, "PrivateAssets")?.text)?.toLowerCase() === "all";
  const development = isPrivate || developmentDependency === "true" || item.name === "GlobalPackageReference";

  return ["Version", "VersionOverride", "version"].flatMap((key): Declaration[] => {
    if (key in item.attributes) return [{ name, development, element: item, attribute: key }];

    const element = childNamed(item, key);
    return element ? [{ name, development, element }] : [];
  });
}

const tools: Section = asTool({ at: ["tools.*"], read: versionOrTable });

const Package = z.object({
  type: z.enum(["Direct", "Transitive", "CentralTransitive", "Project"]),
  resolved: z.string().optional(),
  contentHash: z.string().optional(),
  dependencies: z.record(z.string(), z.string()).default({}),
});
const Lockfile = z.object({ dependencies: z.record(z.string(), z.record(z.string(), Package)) });

/** It lists the packages of each target framework, and leaves the feeds to nuget.config. */
function readLockfile(text: string): Locked[] {
  return Object.entries(Lockfile.parse(JSON.parse(text)).dependencies).flatMap(([framework, packages]) =>
    Object.entries(packages).map(([name, { type, resolved, contentHash, dependencies }]): Locked => {
      const needed = Object.keys(dependencies);
      if (type === "Project") return { name, source: `project ${name}`, declares: needed };

      return {
        name,
        version: resolved,
        source: "the configured feeds",
        checksums: [contentHash],
        use: framework,
        needs: needed.map((need) => ({ name: need })),
        declares: type === "Direct" ? [name] : undefined,
      };
    }),
  );
}

export const nuget: Ecosystem = {
  name: "nuget",
  alertName: "nuget",
  versioning: nugetVersioning,
  canonical: (name) => name.toLowerCase(),
  manifests: [
    {
      path: /\.(?:(?:cs|fs|vb)proj|props|targets)$|(?:^|\/)packages\.config$/,
      read: (text) =>
        xmlStatements(text, { declarationsIn, properties: "PropertyGroup", reference: /^\$\(([\w-]+)\)$/ }),
    },
    { path: /(?:^|\/)dotnet-tools\.json$/, read: (text) => statementsOf(JSON.parse(text), [tools]) },
  ],
  lockfiles: [{ path: /(?:^|\/)packages\.lock\.json$/, read: readLockfile }],
};
