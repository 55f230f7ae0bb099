// Anthropic's API, as the key proxy needs to know it.
import type { AgentTool } from "../../core/roles.ts";
import type { Credential } from "./adapter.ts";

const ANTHROPIC = {
  baseUrlVariable: "ANTHROPIC_BASE_URL",
  defaultBaseUrl: "https://api.anthropic.com",
  allowPaths: /^\/v1\/(messages(\/count_tokens)?|models(\/[^/]+)?)$/,
  webUse,
};
export const CREDENTIALS: Credential[] = [
  { ...ANTHROPIC, secret: "ANTHROPIC_API_KEY", header: "x-api-key", prefix: "" },
  { ...ANTHROPIC, secret: "CLAUDE_CODE_OAUTH_TOKEN", header: "authorization", prefix: "Bearer " },
];

function webUse(body: unknown): AgentTool[] {
  const types = listAt(body, "tools").map((tool) => String(at(tool, "type")));
  const fetches =
    types.some((type) => type.startsWith("web_fetch")) ||
    listAt(body, "mcp_servers").length > 0 ||
    listAt(body, "messages").some(namesUrl);
  const searches = types.some((type) => type.startsWith("web_search"));
  return [...(searches ? ["web_search" as const] : []), ...(fetches ? ["web_fetch" as const] : [])];
}

/** The API downloads an image or a document that is given by its URL. */
function namesUrl(block: unknown): boolean {
  const source = at(block, "source");
  return at(source, "type") === "url" || [...listAt(block, "content"), ...listAt(source, "content")].some(namesUrl);
}

function at(value: unknown, key: string): unknown {
  return (value as Record<string, unknown> | null | undefined)?.[key];
}

function listAt(value: unknown, key: string): unknown[] {
  return [at(value, key) ?? []].flat();
}
