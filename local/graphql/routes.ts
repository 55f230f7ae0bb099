import { buildSchema, type DocumentNode, execute, getOperationAST, type GraphQLError, parse, validate } from "graphql";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { Routes } from "../http/call.ts";
import { Refusal } from "../model/refusal.ts";
import type { Context } from "./issue-nodes.ts";
import { nodeLimitErrors } from "./node-limit.ts";
import { repositoryNode } from "./repository-node.ts";
import { rootNode } from "./root.ts";
import { SCHEMA } from "./schema.ts";

const Operation = z.object({
  query: z.string(),
  variables: z.record(z.string(), z.unknown()).nullish(),
  operationName: z.string().nullish(),
});

const ERROR_TYPES: Record<number, string> = { 403: "FORBIDDEN", 404: "NOT_FOUND" };

const schema = buildSchema(SCHEMA);
const contextValue: Context = { repositoryNode };

const documents = new LRUCache<string, { document?: DocumentNode; errors: readonly GraphQLError[] }>({
  max: 200,
  memoMethod: (query) => {
    try {
      const document = parse(query);
      return { document, errors: validate(schema, document) };
    } catch (error) {
      return { errors: [error as GraphQLError] };
    }
  },
});

export function isMutation(payload: unknown): boolean {
  const { data } = Operation.safeParse(payload);
  const document = data && documents.memo(data.query).document;
  return document !== undefined && getOperationAST(document, data?.operationName)?.operation === "mutation";
}

function errorJson({ message, path, locations, extensions, originalError: cause }: GraphQLError): object {
  if (!(cause instanceof Refusal)) return { type: extensions.type, path, locations, message };
  const reasons = cause.errors?.map((error) => (typeof error === "string" ? error : error.message));
  return {
    type: ERROR_TYPES[cause.status] ?? "UNPROCESSABLE",
    path,
    locations,
    message: reasons?.join(", ") ?? message,
  };
}

export const graphqlRoutes: Routes = {
  "POST /graphql": async (call) => {
    const rootValue = rootNode({ world: call.world, actor: call.actor });
    const { query, variables: variableValues, operationName } = call.body(Operation);
    const { document, errors } = documents.memo(query);
    if (!document || errors.length > 0) return { errors: errors.map(errorJson) };
    const root = getOperationAST(document, operationName)?.selectionSet;
    const excess = root ? nodeLimitErrors(document, root, variableValues ?? {}) : [];
    if (excess.length > 0) return { errors: excess.map(errorJson) };
    const result = await execute({ schema, document, rootValue, contextValue, variableValues, operationName });
    return { data: result.data, errors: result.errors?.map(errorJson) };
  },
};
