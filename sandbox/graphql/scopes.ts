import { type DocumentNode, type GraphQLError, type GraphQLSchema, TypeInfo, visit, visitWithTypeInfo } from "graphql";
import { typedError } from "./fields.ts";

const guardedTypes = ["Organization", "Team"];
const orgScopes = ["read:org", "write:org", "admin:org"];

/** GitHub holds a classic token's scopes against the query's text, so a fragment that matches nothing still fails it. */
export function scopeErrors(
  schema: GraphQLSchema,
  document: DocumentNode,
  scopes: string[] | undefined,
): GraphQLError[] {
  if (!scopes || scopes.some((scope) => orgScopes.includes(scope))) return [];

  const types = new TypeInfo(schema);
  const guarded: string[] = [];
  visit(
    document,
    visitWithTypeInfo(types, {
      Field({ name }) {
        if (guardedTypes.includes(types.getParentType()?.name ?? "")) guarded.push(name.value);
      },
    }),
  );

  return guarded.map((field) =>
    typedError(
      "INSUFFICIENT_SCOPES",
      `Your token has not been granted the required scopes to execute this query. The '${field}' field requires one of the following scopes: ['read:org'].`,
    ),
  );
}
