import { data, Evaluator, Lexer, Parser } from "@actions/expressions";
import { truthy } from "@actions/expressions/result";
import {
  isBasicExpression,
  isBoolean,
  isMapping,
  isNumber,
  isScalar,
  isSequence,
  isString,
} from "@actions/workflow-parser";
import type { TemplateToken } from "@actions/workflow-parser/templates/tokens/template-token";

export type Token = TemplateToken | undefined;

/** What an expression can see. `status` answers success(), failure() and cancelled(). */
export interface Scope {
  contexts: Record<string, unknown>;
  status?: "success" | "failure" | "cancelled" | "skipped";
}

function run(expression: string, { contexts, status = "success" }: Scope): data.ExpressionData {
  const functions = ["always", "success", "failure", "cancelled"].map((name) => ({
    name,
    minArgs: 0,
    maxArgs: 0,
    call: () => new data.BooleanData(name === "always" || name === status),
  }));
  const tree = new Parser(new Lexer(expression).lex().tokens, Object.keys(contexts), functions).parse();
  // An event's payload is slow to convert, and most expressions do not look at it.
  const named = Object.entries(contexts).filter(([name]) => expression.toLowerCase().includes(name));
  const dictionary = JSON.parse(JSON.stringify(Object.fromEntries(named)), data.reviver) as data.Dictionary;
  return new Evaluator(tree, dictionary, new Map(functions.map((it) => [it.name, it]))).evaluate();
}

export function holds(condition: string, scope: Scope): boolean {
  return truthy(run(condition, scope));
}

/** The token at this path of keys. */
export function field(token: Token, ...keys: string[]): Token {
  return keys.reduce((parent, key) => (parent && isMapping(parent) ? parent.find(key) : undefined), token);
}

/** A scalar as it was written, with its expressions left unevaluated. */
export function written(token: Token): string {
  return token && isScalar(token) ? token.toString() : "";
}

export function entries(token: Token): [string, TemplateToken][] {
  return token && isMapping(token) ? [...token].map(({ key, value }) => [key.toString(), value]) : [];
}

export function items(token: Token): TemplateToken[] {
  return token && isSequence(token) ? [...token] : [];
}

/** A token as plain data, with its expressions evaluated. */
export function evaluate(token: Token, scope: Scope): unknown {
  if (!token) return undefined;
  if (isBasicExpression(token)) return JSON.parse(JSON.stringify(run(token.expression, scope), data.replacer));
  if (isMapping(token)) return Object.fromEntries(entries(token).map(([key, value]) => [key, evaluate(value, scope)]));
  if (isSequence(token)) return items(token).map((item) => evaluate(item, scope));
  return isString(token) || isNumber(token) || isBoolean(token) ? token.value : null;
}

function asText(value: unknown): string {
  if (typeof value === "string") return value;
  return value === undefined || value === null ? "" : JSON.stringify(value);
}

export function text(token: Token, scope: Scope): string {
  return asText(evaluate(token, scope));
}

export function textMap(token: Token, scope: Scope): Record<string, string> {
  return Object.fromEntries(Object.entries(evaluate(token, scope) ?? {}).map(([key, value]) => [key, asText(value)]));
}
