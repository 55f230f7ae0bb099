import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { Ajv } from "ajv";
import addFormats from "ajv-formats";
import { buildSchema, parse, validate } from "graphql";

const require = createRequire(import.meta.url);

function once(make) {
  let value;
  return () => (value ??= make());
}

function readPackageFile(name, path) {
  return readFileSync(join(dirname(require.resolve(`@octokit/${name}`)), path), "utf8");
}

/** Keeps each part as text until it is used. Most never are, and every collection would have to walk through them. */
function readDocument(name) {
  const document = JSON.parse(readPackageFile(name, "generated/api.github.com.json"));
  delete document.components.examples;
  delete document["x-webhooks"];
  for (const parts of [document.components.schemas, ...Object.values(document.paths ?? {})]) {
    for (const [key, part] of Object.entries(parts)) {
      const text = JSON.stringify(part);
      Object.defineProperty(parts, key, { get: once(() => JSON.parse(text)) });
    }
  }
  return document;
}

const rest = once(() => readDocument("openapi"));
const webhooks = once(() => readDocument("openapi-webhooks"));
const graphql = once(() =>
  buildSchema(
    readFileSync(new URL("../../node_modules/@octokit/graphql-schema/schema.graphql", import.meta.url), "utf8"),
    {
      assumeValid: true,
    },
  ),
);

function resolve(document, node) {
  return node?.$ref
    ? node.$ref
        .split("/")
        .slice(1)
        .reduce((parent, key) => parent[key], document)
    : node;
}

/** Compiles parts of an OpenAPI document on first use. With `isStrict`, keys that a schema does not name are refused. */
function compiler(document, isStrict) {
  const ajv = new Ajv({
    strict: false,
    allErrors: true,
    validateSchema: false,
    inlineRefs: false,
    logger: false,
    code: { optimize: false },
  });
  addFormats(ajv, ["date-time", "uri", "uri-template"]);
  const added = new Set();
  const compiled = new Map();

  function convert(schema, isPart = false) {
    if (typeof schema !== "object") return schema;
    if (schema.$ref) {
      const name = schema.$ref.split("/").at(-1);
      const target = resolve(document, schema);
      if (isStrict) return convert({ ...target, ...schema, $ref: undefined }, isPart);
      if (!added.has(name)) {
        added.add(name);
        ajv.addSchema(convert(target), name);
      }
      return schema.nullable ? { anyOf: [{ type: "null" }, { $ref: name }] } : { $ref: name };
    }
    const { nullable, discriminator: _discriminator, oneOf, ...result } = schema;
    // GitHub's alternatives overlap, so "exactly one" cannot be met.
    if (oneOf) result.anyOf = oneOf;
    const hasOwnKeys = schema.properties !== undefined;
    if (result.anyOf) result.anyOf = result.anyOf.map((part) => convert(part, isPart || hasOwnKeys));
    if (result.allOf) result.allOf = result.allOf.map((part) => convert(part, true));
    for (const key of ["items", "additionalProperties"]) if (result[key]) result[key] = convert(result[key]);
    if (hasOwnKeys) {
      result.properties = Object.fromEntries(
        Object.entries(schema.properties).map(([key, value]) => [key, convert(value)]),
      );
      if (isStrict && !isPart) result.additionalProperties ??= false;
    }
    return nullable ? { if: { type: "null" }, else: result } : result;
  }

  return (schema, value) => {
    if (!compiled.has(schema)) compiled.set(schema, ajv.compile(convert(schema)));
    const check = compiled.get(schema);
    if (check(value)) return [];
    const errors = check.errors.filter((error) => error.keyword !== "if");
    return errors.map((error) =>
      `${error.instancePath} ${error.message} ${error.params.additionalProperty ?? ""}`.trim(),
    );
  };
}

const requestErrors = once(() => compiler(rest(), true));
const responseErrors = once(() => compiler(rest(), false));
const webhookErrors = once(() => compiler(webhooks(), false));

function patternOf(template) {
  const source = template
    .replace("/{path}", "(?:/.*)?")
    .replace(/\{(ref|basehead|branch|tree_sha|name)}/, ".+")
    .replaceAll(/\{.*?}/g, "[^/]+");
  return new RegExp(`^${source}$`);
}

/** Longest fixed text first, so that issues/comments/{id} wins over issues/{number}/... */
const templates = once(() =>
  Object.entries(rest().paths)
    .map(([template, operations]) => ({
      template,
      operations,
      fixed: template.replaceAll(/\{.*?}/g, "").length,
      pattern: patternOf(template),
    }))
    .sort((a, b) => b.fixed - a.fixed),
);

function restProblems({ method, path, query, requestBody, status, responseBody }) {
  const verb = method === "HEAD" ? "get" : method.toLowerCase();
  const route = templates().find(({ pattern, operations }) => pattern.test(path) && operations[verb]);
  if (!route) return [`${method} ${path}: GitHub has no such route`];
  const operation = route.operations[verb];
  const schemaOf = (part) => resolve(rest(), part)?.content?.["application/json"]?.schema;
  const problems = [];

  const known = (operation.parameters ?? []).map((parameter) => resolve(rest(), parameter).name);
  problems.push(
    ...Object.keys(query)
      .filter((name) => !known.includes(name))
      .map((name) => `request: unknown parameter ${name}`),
  );
  const request = schemaOf(operation.requestBody);
  if (request && (requestBody !== undefined || operation.requestBody.required)) {
    problems.push(...requestErrors()(request, requestBody).map((error) => `request: ${error}`));
  } else if (Object.keys(requestBody ?? {}).length > 0) problems.push("request: takes no body");

  // GitHub documents only some of the errors that it gives, but every success.
  if (status < 300 && !operation.responses[status]) problems.push(`response: status ${status} is not documented`);
  const response = schemaOf(operation.responses[status]);
  if (status < 300 && response && responseBody !== undefined) {
    problems.push(...responseErrors()(response, responseBody).map((error) => `response: ${error}`));
  }
  return problems.map((problem) => `${method} ${route.template} ${problem}`);
}

function webhookProblems({ event, action, payload }) {
  const name = [event, action].filter(Boolean).join("-").replaceAll("_", "-");
  const schema = webhooks().webhooks[name]?.post.requestBody.content["application/json"].schema;
  return (schema ? webhookErrors()(schema, payload) : ["GitHub has no such webhook"]).map(
    (error) => `webhook ${name}: ${error}`,
  );
}

const checkedQueries = new Map();

function graphqlProblems({ requestBody }) {
  const query = requestBody?.query ?? "";
  if (!checkedQueries.has(query)) {
    try {
      checkedQueries.set(query, validate(graphql(), parse(query)));
    } catch (error) {
      checkedQueries.set(query, [error]);
    }
  }
  return checkedQueries.get(query).map((error) => `graphql: ${error.message}`);
}

const CHECKS = { rest: restProblems, webhook: webhookProblems, graphql: graphqlProblems };

/**
 * Checks the stand-in's traffic against the schemas that GitHub publishes. Pass `observe` to `startGitHub`.
 * The work is done in `problems()`, so it does not slow the calls under test.
 */
export function checkTraffic() {
  const unchecked = [];
  const found = new Set();
  return {
    observe: (exchange) => void unchecked.push(exchange),
    async problems() {
      for (const exchange of unchecked.splice(0)) {
        for (const problem of CHECKS[exchange.kind](exchange)) found.add(problem);
      }
      return [...found];
    },
  };
}
