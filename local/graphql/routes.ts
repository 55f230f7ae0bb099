import { buildSchema, type DocumentNode, execute, getOperationAST, type GraphQLError, parse, validate } from "graphql";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { Routes } from "../http/call.ts";
import { rootNode } from "./root.ts";
import { SCHEMA } from "./schema.ts";

const Operation = z.object({
  query: z.string(),
  variables: z.record(z.string(), z.unknown()).nullish(),
  operationName: z.string().nullish(),
});

const schema = buildSchema(SCHEMA);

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

function errorJson({ message, path, locations, extensions }: GraphQLError): object {
  return { type: extensions.type, path, locations, message };
}

export const graphqlRoutes: Routes = {
  "POST /graphql": async (call) => {
    const rootValue = rootNode(call.world, call.actor);
    const { query, variables: variableValues, operationName } = call.body(Operation);
    const { document, errors } = documents.memo(query);
    if (!document || errors.length > 0) return { errors: errors.map(errorJson) };
    const result = await execute({ schema, document, rootValue, variableValues, operationName });
    return { data: result.data, errors: result.errors?.map(errorJson) };
  },
};
