import {
  buildClientSchema,
  type DocumentNode,
  execute,
  GraphQLError,
  type GraphQLFieldResolver,
  type GraphQLSchema,
  getOperationAST,
  getVariableValues,
  type IntrospectionQuery,
  parse,
  validate,
} from "graphql";
import { z } from "zod";
import { Refusal, Unimplemented } from "../errors.ts";
import { input, type Request } from "../rest/request.ts";
import { timestamp } from "../state/world.ts";
import { costOf } from "./cost.ts";
import { typedError, type View } from "./fields.ts";
import { mutations, queries } from "./roots.ts";
import { scopeErrors } from "./scopes.ts";

const requestBody = z.object({
  query: z.string(),
  variables: z.record(z.string(), z.unknown()).nullish(),
  operationName: z.string().nullish(),
});
const errorTypes: Record<number, string> = { 403: "FORBIDDEN", 404: "NOT_FOUND" };
const cachedDocuments = 500;

const documents = new Map<string, { document: DocumentNode; errors: readonly GraphQLError[] }>();
let published: Promise<GraphQLSchema> | undefined;

/** GitHub's schema takes a moment to build, so it is loaded after the server is up. */
export function loadSchema(): Promise<GraphQLSchema> {
  published ??= import("@octokit/graphql-schema").then(({ schema }) => {
    const introspection: IntrospectionQuery = { __schema: schema.json.__schema };
    return buildClientSchema(introspection, { assumeValid: true });
  });
  return published;
}

function prepare(schema: GraphQLSchema, query: string): { document: DocumentNode; errors: readonly GraphQLError[] } {
  const cached = documents.get(query);
  if (cached) return cached;

  const document = parse(query);
  const prepared = { document, errors: validate(schema, document) };
  if (documents.size >= cachedDocuments) documents.clear();
  documents.set(query, prepared);
  return prepared;
}

const resolveField: GraphQLFieldResolver<Record<string, unknown>, string[]> = (
  source,
  args,
  failing,
  { parentType, fieldName },
) => {
  if (!(fieldName in source)) throw new Unimplemented(`the GraphQL field ${parentType.name}.${fieldName}`);
  if (failing.length > 0 && failing.includes(`${parentType.name}.${fieldName}`)) {
    throw typedError("SERVICE_UNAVAILABLE", "Something went wrong while executing your query.");
  }

  const field = source[fieldName];
  return typeof field === "function" ? field(args) : field;
};

/** What GitHub would say becomes an entry of `errors`. A gap or a bug in the sandbox fails the whole request. */
function errorJson(error: GraphQLError): object {
  const { originalError: cause, message, path, locations } = error;
  if (cause && (cause instanceof Unimplemented || !(cause instanceof GraphQLError || cause instanceof Refusal)))
    throw cause;

  const [, fieldName, typeName] = /^Cannot query field "(\w+)" on type "(\w+)"/.exec(message) ?? [];
  if (fieldName) {
    const extensions = { code: "undefinedField", typeName, fieldName };
    return { extensions, locations, message: `Field '${fieldName}' doesn't exist on type '${typeName}'` };
  }

  if (!(cause instanceof Refusal)) return { type: error.extensions.type, path, locations, message };
  return {
    type: errorTypes[cause.status] ?? "UNPROCESSABLE",
    path,
    locations,
    message: cause.errors?.join(" ") ?? message,
  };
}

async function run(c: Request, view: View): Promise<{ data?: unknown; errors?: readonly GraphQLError[] }> {
  const { query, variables, operationName } = await input(c, requestBody);
  const schema = await loadSchema();
  const { document, errors } = prepare(schema, query);
  const operation = getOperationAST(document, operationName);
  if (errors.length > 0) return { errors };
  if (c.var.isWorker && view.world.faults.active.noStacks && /\bstack\s*\{/.test(query))
    throw new GraphQLError('Cannot query field "stack" on type "PullRequest".');
  if (!operation) throw new GraphQLError("No operation named in the document");

  const unscoped = scopeErrors(schema, document, view.caller.token?.scopes);
  if (unscoped.length > 0) return { errors: unscoped };

  const values = getVariableValues(schema, operation.variableDefinitions ?? [], variables ?? {});
  if (values.errors) return { errors: values.errors };

  const { points, nodeCount } = costOf(document, operation.selectionSet, values.coerced);
  const isMutation = operation.operation === "mutation";
  c.set("cost", points);
  c.set("isMutation", isMutation);
  if (c.var.isWorker) c.var.trip.operation = operation.name?.value;

  if (c.var.isWorker && nodeCount > (view.world.faults.active.timeOutAboveNodes ?? Infinity))
    throw new Refusal(504, "We couldn't respond to your request in time.");

  const { limit, used, resetAt } = c.var.budget;
  const spent = used + points;
  const rateLimit = {
    cost: points,
    nodeCount,
    limit,
    used: spent,
    remaining: Math.max(0, limit - spent),
    resetAt: timestamp(resetAt),
  };
  return execute({
    schema,
    document,
    operationName,
    variableValues: variables,
    fieldResolver: resolveField,
    rootValue: isMutation ? mutations(view) : { ...queries(view), rateLimit },
    contextValue: c.var.isWorker ? view.world.faults.active.failFields : [],
  });
}

export async function answerGraphql(c: Request): Promise<Response> {
  const { world, caller } = c.var;
  if (!caller.token) throw new Refusal(401, "Bad credentials");

  const { data, errors } = await run(c, { world, caller }).catch((error: unknown) => {
    if (error instanceof GraphQLError) return { data: undefined, errors: [error] };
    throw error;
  });
  return c.json({ data, errors: errors?.map(errorJson) });
}
