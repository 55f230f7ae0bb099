import { type DocumentNode, type GraphQLError, Kind, type SelectionSetNode, valueFromASTUntyped } from "graphql";
import { failure } from "./connection.ts";

const MAX_NODES = 500_000;

/** GitHub refuses a query by the most nodes that its nested connections could return. */
export function nodeLimitErrors(
  document: DocumentNode,
  root: SelectionSetNode,
  variables: Record<string, unknown>,
): GraphQLError[] {
  const fragments = new Map(
    document.definitions.flatMap((it) => (it.kind === Kind.FRAGMENT_DEFINITION ? [[it.name.value, it] as const] : [])),
  );
  const count = (set?: SelectionSetNode): number =>
    (set?.selections ?? []).reduce((sum, selection) => {
      if (selection.kind === Kind.FRAGMENT_SPREAD)
        return sum + count(fragments.get(selection.name.value)?.selectionSet);
      const inside = count(selection.selectionSet);
      const given = selection.kind === Kind.FIELD ? selection.arguments : [];
      const page = given?.find(({ name }) => name.value === "first" || name.value === "last");
      return sum + (page ? Number(valueFromASTUntyped(page.value, variables) ?? 1) * (1 + inside) : inside);
    }, 0);
  const nodes = count(root);
  const message = `This query requests up to ${nodes} possible nodes which exceeds the maximum limit of ${MAX_NODES}.`;
  return nodes > MAX_NODES ? [failure("MAX_NODE_LIMIT_EXCEEDED", message)] : [];
}
