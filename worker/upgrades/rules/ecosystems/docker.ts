import { DockerfileParser } from "dockerfile-ast";
import type { Dependency, Ecosystem, Statement } from "../ecosystem.ts";
import { type Span, statementsAround } from "../verbatim.ts";
import { imageVersioning } from "../versioning.ts";
import { yamlStatements } from "../yaml-values.ts";

const IMAGE = /^(\w[\w./:-]{0,255}?)(?::(\w[\w.-]*))?(?:@(sha256:[\da-f]{64}))?$/;

/** Reads `registry/name:tag@digest`. A name with neither a tag nor a digest may be a build stage, and has no version. */
export function imageOf(reference: string): Dependency | undefined {
  const [, name, range = "", pin] = IMAGE.exec(reference) ?? [];

  return name && (range || pin) ? { name, range, pin, source: pin ? "pinned" : "" } : undefined;
}

/** The parser knows the escape character, continued lines and here-documents, in which `FROM` is no instruction. */
function readDockerfile(text: string): Statement[] {
  const dockerfile = DockerfileParser.parse(text);
  const lineStarts = [0, ...[...text.matchAll(/\r\n?|\n/g)].map((ending) => ending.index + ending[0].length)];
  const offsetOf = ({ line, character }: { line: number; character: number }): number =>
    (lineStarts[line] ?? 0) + character;

  const ranges = [
    ...dockerfile.getFROMs().map((from) => from.getImageRange()),
    ...dockerfile.getCOPYs().map((copy) => copy.getFromFlag()?.getValueRange()),
    ...dockerfile.getDirectives().map((directive) => directive.getName() === "syntax" && directive.getValueRange()),
  ];
  const spans = ranges.flatMap((range): Span[] => {
    if (!range) return [];

    const [start, end] = [offsetOf(range.start), offsetOf(range.end)];
    const image = imageOf(text.slice(start, end));
    return image ? [{ start, end, dependencies: [image] }] : [];
  });

  return statementsAround(text, spans);
}

export const docker: Ecosystem = {
  name: "docker",
  versioning: imageVersioning,
  canonical: (name) => name.replace(/^(?:docker\.io\/)?(?:library\/)?/, ""),
  manifests: [
    {
      path: /(?:^|\/)(?:Docker|Container)file(?:[-_.][\w.-]+)?$|[-_.](?:[Dd]ocker|[Cc]ontainer)file$/,
      read: readDockerfile,
    },
    {
      path: /(?:^|\/)(?:docker-)?compose(?:[-_.][\w.-]+)?\.ya?ml$/,
      read: (source) => yamlStatements(source, ["services.*.image"], ({ text }) => imageOf(text)),
    },
  ],
  lockfiles: [],
};
