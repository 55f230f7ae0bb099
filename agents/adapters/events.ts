// What the adapters have in common.
import { parseJson } from "../../core/json.ts";
import { cut } from "../../core/text.ts";
import { type AgentEvent, type Launch, SERVER, type Stop } from "./adapter.ts";

const CONTEXT =
  /prompt (is|as) too long|context[ _](length|window)|ContextOverflow|ran out of room|exceeds the maximum number of tokens/i;
const LIMIT = /rate[ _]limit|too many requests|quota|usage limit|overloaded|high demand|at capacity|credit balance/i;
const AUTH =
  /unauthori[sz]ed|not logged in|(invalid|incorrect|missing).{0,12}api[ -]key|api key not valid|authentication/i;
const SUBJECTS = ["command", "file_path", "filePath", "notebook_path", "pattern", "path", "url", "query"];
const OUR_PREFIX = new RegExp(`^(mcp_+)?${SERVER}[_-]+`);

/** For a CLI that prints a JSON event a line. `read` may throw: any other line goes to the log. */
export function jsonLines(read: (json: unknown) => AgentEvent[]): (line: string) => AgentEvent[] {
  return (line) => {
    try {
      if (line.startsWith("{")) return read(parseJson(line));
    } catch {
      // A shape that this version does not know.
    }
    return [{ type: "output", text: line }];
  };
}

export function said(text: string): AgentEvent[] {
  return text.trim()
    ? [
        { type: "activity", text },
        { type: "text", text },
      ]
    : [];
}

export function toolUsed(name: string, input: Record<string, unknown> = {}): AgentEvent {
  const subject = SUBJECTS.map((key) => input[key]).find((value) => typeof value === "string");
  const tool = name.replace(OUR_PREFIX, "");
  return { type: "activity", text: subject ? `${tool}: ${subject}` : tool, isToolCall: true };
}

export function toolFailed(error: unknown): AgentEvent {
  return { type: "output", text: cut(typeof error === "string" ? error : JSON.stringify(error ?? ""), 2_000) };
}

/** For an error that the CLI itself reported, with the provider's HTTP status where it is known. */
export function stopFor(cli: string, message: string, status?: number): Stop {
  const detail = `${cli} stopped: ${cut(message, 2_000)}`;
  if (message.includes("Questline's key proxy")) return { failure: "crash", detail };
  if (status === 401 || status === 403) return { failure: "auth", detail };
  if (status && [402, 429, 503, 529].includes(status)) return { failure: "rate_limit", detail };
  if (status === 413 || CONTEXT.test(message)) return { failure: "context", detail };
  if (LIMIT.test(message)) return { failure: "rate_limit", detail };
  return { failure: AUTH.test(message) ? "auth" : "crash", detail };
}

/** The granted MCP servers in a CLI's own form. None can take our name, and some CLIs read `_` as a name's end. */
export function grantedServers<Form>(
  servers: Launch["mcpServers"],
  form: (server: Launch["mcpServers"][string]) => Form,
): Record<string, Form> {
  const nameOf = (name: string): string =>
    name === SERVER || /__|_$/.test(name) ? `${name.replaceAll("_", "-")}-server` : name;
  return Object.fromEntries(Object.entries(servers).map(([name, server]) => [nameOf(name), form(server)]));
}
