// The providers' wire protocols, as the key proxy needs to know them.
import type { AgentTool } from "../../core/roles.ts";
import type { Protocol } from "../../core/target.ts";

export interface Wire {
  /** The key proxy adds this header to each request, with `prefix` and the key as its value. */
  header: string;
  prefix: string;
  /** What the key may be used for. */
  allowPaths: RegExp;
  /** The address that those paths follow. People write it with and without the API's version. */
  base(url: string): string;
  /** The web tools that a request with this body would have the provider use, out of the sandbox's sight. */
  webUse(body: unknown): AgentTool[];
}

export const BEARER = { header: "authorization", prefix: "Bearer " };

const withoutVersion = (url: string): string => url.replace(/(\/v1(beta)?)?\/*$/, "");

const OPENAI: Wire = {
  ...BEARER,
  allowPaths: /^\/(responses(\/(compact|input_tokens))?|chat\/completions|models(\/[^/]+)?)$/,
  base: (url) => (URL.parse(url)?.pathname === "/" ? `${withoutVersion(url)}/v1` : url),
  webUse(body) {
    const tools = [body, ...listAt(body, "input")].flatMap((holder) => listAt(holder, "tools"));
    const types = tools.map((tool) => String(at(tool, "type")));
    const parts = [...listAt(body, "input"), ...listAt(body, "messages")].flatMap((item) => [
      ...listAt(item, "content"),
      ...listAt(item, "output"),
    ]);
    const urls = parts.flatMap((part) => [
      at(part, "file_url"),
      at(at(part, "image_url"), "url") ?? at(part, "image_url"),
    ]);
    return used(
      types.some((type) => type.startsWith("web_search")) || Boolean(at(body, "web_search_options")),
      // A hosted container may be given a network.
      types.some((type) => ["mcp", "code_interpreter", "shell"].includes(type)) ||
        urls.some((url) => typeof url === "string" && !url.startsWith("data:")),
    );
  },
};

export const WIRES: Record<Protocol, Wire> = {
  anthropic: {
    header: "x-api-key",
    prefix: "",
    allowPaths: /^\/v1\/(messages(\/count_tokens)?|models(\/[^/]+)?)$/,
    base: withoutVersion,
    webUse(body) {
      const types = listAt(body, "tools").map((tool) => String(at(tool, "type")));
      return used(
        types.some((type) => type.startsWith("web_search")),
        types.some((type) => type.startsWith("web_fetch")) ||
          listAt(body, "mcp_servers").length > 0 ||
          listAt(body, "messages").some(namesUrl),
      );
    },
  },
  openai_chat: OPENAI,
  openai_responses: OPENAI,
  gemini: {
    header: "x-goog-api-key",
    prefix: "",
    allowPaths: /^\/v1(beta)?\/models(\/[^:]+|\/.+:(generateContent|streamGenerateContent|countTokens))?$/,
    base: withoutVersion,
    webUse(body) {
      // The API takes each name in two spellings, and one item in place of a list.
      const keys = (value: unknown): string[] =>
        Object.keys(value ?? {}).map((key) => key.replaceAll("_", "").toLowerCase());
      const tools = listAt(body, "tools").flatMap(keys);
      const parts = listAt(body, "contents").flatMap((content) => listAt(content, "parts").flatMap(keys));
      return used(
        tools.some((name) => name.startsWith("googlesearch")),
        tools.includes("urlcontext") || tools.includes("mcpservers") || parts.includes("filedata"),
      );
    },
  },
};

function used(searches: boolean, fetches: boolean): AgentTool[] {
  return [...(searches ? ["web_search" as const] : []), ...(fetches ? ["web_fetch" as const] : [])];
}

/** Anthropic downloads an image or a document that is given by its URL. */
function namesUrl(block: unknown): boolean {
  const source = at(block, "source");
  return at(source, "type") === "url" || [...listAt(block, "content"), ...listAt(source, "content")].some(namesUrl);
}

function at(value: unknown, key: string): unknown {
  return typeof value === "object" && value !== null ? (value as Record<string, unknown>)[key] : undefined;
}

function listAt(value: unknown, key: string): unknown[] {
  return [at(value, key) ?? []].flat();
}
