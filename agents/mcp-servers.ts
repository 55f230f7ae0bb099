// How an agent's CLI is to start the MCP servers that the config grants it.
import type { Assignment } from "../core/messages.ts";
import { type Launch, namesRules, withRules } from "./adapters/adapter.ts";

export function serversNeedRules({ kind, mcpServers }: Assignment): boolean {
  return Object.values(mcpServers).some(({ argv }) => kind === "security" || namesRules(argv));
}

export function serverCommands({ kind, mcpServers }: Assignment, rules: string | undefined): Launch["mcpServers"] {
  // In the work tree, `node server.js` or `npx server` would run the code that is being judged.
  const prefix = kind === "security" ? ["/bin/sh", "-c", 'cd "$0" && exec "$@"', "{repo}"] : [];
  return Object.fromEntries(
    Object.entries(mcpServers).map(([name, { argv }]) => {
      const [command = "", ...args] = withRules([...prefix, ...argv], rules);
      return [name, { command, args }];
    }),
  );
}
