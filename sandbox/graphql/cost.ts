import { type DocumentNode, type FieldNode, Kind, type SelectionSetNode, valueFromASTUntyped } from "graphql";
import { typedError } from "./fields.ts";

export type Cost = { points: number; nodeCount: number };

const largestPage = 100;
const mostNodes = 500_000;

/** GitHub's price for a query, worked out before it runs as if every page were full. */
export function costOf(document: DocumentNode, operation: SelectionSetNode, variables: Record<string, unknown>): Cost {
  const fragments = new Map(
    document.definitions.flatMap((each) =>
      each.kind === Kind.FRAGMENT_DEFINITION ? [[each.name.value, each.selectionSet] as const] : [],
    ),
  );
  const argument = (node: Pick<FieldNode, "arguments">, name: string): unknown => {
    const given = node.arguments?.find((each) => each.name.value === name);
    return given && (valueFromASTUntyped(given.value, variables) ?? undefined);
  };
  const fieldsOf = (set: SelectionSetNode | undefined): FieldNode[] =>
    (set?.selections ?? [])
      .filter(({ directives = [] }) =>
        directives.every((each) => argument(each, "if") !== (each.name.value === "skip")),
      )
      .flatMap((each) => {
        if (each.kind === Kind.FIELD) return [each];
        return fieldsOf(each.kind === Kind.INLINE_FRAGMENT ? each.selectionSet : fragments.get(each.name.value));
      });

  let [requests, nodeCount] = [0, 0];

  function pageSize(field: FieldNode, children: FieldNode[]): number | undefined {
    const name = field.name.value;
    const [first, last] = [argument(field, "first"), argument(field, "last")];
    const size = first ?? last;
    if (first !== undefined && last !== undefined) {
      throw typedError(
        "INVALID_PAGINATION",
        `Passing both \`first\` and \`last\` to paginate the \`${name}\` connection is not supported.`,
      );
    }
    if (size === undefined && children.some((child) => ["nodes", "edges"].includes(child.name.value))) {
      throw typedError(
        "MISSING_PAGINATION_BOUNDARIES",
        `You must provide a \`first\` or \`last\` value to properly paginate the \`${name}\` connection.`,
      );
    }
    if (Number(size) > largestPage) {
      throw typedError(
        "EXCESSIVE_PAGINATION",
        `Requesting ${size} records on the \`${name}\` connection exceeds the limit of ${largestPage} records.`,
      );
    }
    return size === undefined ? undefined : Number(size);
  }

  function walk(field: FieldNode, parents: number): void {
    const children = fieldsOf(field.selectionSet);
    const size = pageSize(field, children);
    const ids = argument(field, "ids");
    if (size !== undefined) {
      requests += parents;
      nodeCount += parents * size;
    }
    for (const child of children) walk(child, parents * (size ?? (Array.isArray(ids) ? ids.length : 1)));
  }

  for (const field of fieldsOf(operation)) walk(field, 1);
  if (nodeCount > mostNodes) {
    throw typedError(
      "MAX_NODE_LIMIT_EXCEEDED",
      `This query requests up to ${nodeCount} possible nodes which exceeds the maximum limit of 500,000.`,
    );
  }
  return { points: Math.max(1, Math.round(requests / 100)), nodeCount };
}
