import type { XmlElement } from "@rgrove/parse-xml";
import type { Ecosystem } from "../ecosystem.ts";
import { mavenVersioning } from "../versioning.ts";
import { childNamed, type Declaration, xmlStatements } from "../xml.ts";

/** Dependencies, plugins, the parent and what a plugin loads all have an `artifactId`. So does the project itself. */
function declarationsIn(artifact: XmlElement): Declaration[] {
  const textOf = (name: string): string | undefined => childNamed(artifact, name)?.text.trim();
  const element = childNamed(artifact, "version");
  if (!element || !textOf("artifactId") || artifact.isRootNode || artifact.name === "relocation") return [];

  const name = `${textOf("groupId") ?? "org.apache.maven.plugins"}:${textOf("artifactId")}`;
  return [{ name, element, development: artifact.name === "plugin" || textOf("scope") === "test" }];
}

export const maven: Ecosystem = {
  name: "maven",
  alertName: "maven",
  versioning: mavenVersioning,
  canonical: (name) => name,
  manifests: [
    {
      path: /(?:^|\/)(?:pom|\.mvn\/extensions)\.xml$/,
      read: (text) => xmlStatements(text, { declarationsIn, properties: "properties", reference: /^\$\{([\w.-]+)\}$/ }),
    },
  ],
  lockfiles: [],
};
