// How a scripted model talks to each real CLI.
import { join } from "node:path";
import { gemini } from "../../agents/adapters/gemini.ts";
import { MODEL_KEY, type ScriptedModel, use } from "./scripted-model.ts";

const inTree = (path: string) => (path.startsWith("/") ? path : `/questline/tree/${path}`);
const dist = (name: string) => join(process.env.BUILT_ACTION!, name);

const anthropic = {
  secret: "ANTHROPIC_API_KEY",
  secrets: ({ url }: ScriptedModel) => ({ ANTHROPIC_API_KEY: MODEL_KEY, ANTHROPIC_BASE_URL: url }),
  tooLong: { type: "invalid_request_error", message: "prompt is too long: 250000 tokens > 200000 maximum" },
};
const openai = {
  secret: "OPENAI_API_KEY",
  secrets: ({ url }: ScriptedModel) => ({ OPENAI_API_KEY: MODEL_KEY, OPENAI_BASE_URL: url }),
  tooLong: {
    type: "invalid_request_error",
    code: "context_length_exceeded",
    message: "Your input exceeds the context window of this model.",
  },
};
const google = {
  secret: "GEMINI_API_KEY",
  secrets: ({ url }: ScriptedModel) => ({ GEMINI_API_KEY: MODEL_KEY, GOOGLE_GEMINI_BASE_URL: url }),
  tooLong: { message: "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)." },
  shell: (command: string) => use("run_shell_command", { command }),
  read: (path: string) => use("read_file", { file_path: inTree(path) }),
  write: (path: string, content: string) => use("write_file", { file_path: inTree(path), content }),
  mcp: (tool: string, input: object, server = "questline") => use(`mcp_${server}_${tool}`, input),
};

export const CLIS = {
  claude: {
    ...anthropic,
    target: { cli: "claude" },
    shell: (command: string) => use("Bash", { command }),
    read: (path: string, limit?: number) => use("Read", { file_path: inTree(path), limit }),
    write: (path: string, content: string) => use("Write", { file_path: inTree(path), content }),
    mcp: (tool: string, input: object, server = "questline") => use(`mcp__${server}__${tool}`, input),
  },
  codex: {
    ...openai,
    secrets: (model: ScriptedModel) => openai.secrets({ ...model, url: model.codeModeUrl }),
    target: { cli: "codex" },
    shell: (cmd: string) => use("exec_command", { cmd }),
    read: (path: string) => use("exec_command", { cmd: `cat ${inTree(path)}` }),
    write: (path: string, content: string) =>
      use(
        "apply_patch",
        `*** Begin Patch\n*** Add File: ${path}\n${content.trimEnd().replaceAll(/^/gm, "+")}\n*** End Patch`,
      ),
    mcp: (tool: string, input: object, server = "questline") => use(`mcp__${server}__${tool}`, input),
  },
  gemini: { ...google, target: { cli: "gemini", model: "gemini-2.5-pro" } },
  opencode: {
    ...anthropic,
    target: { cli: "opencode" },
    shell: (command: string) => use("bash", { command, description: "Run" }),
    read: (path: string) => use("read", { filePath: inTree(path) }),
    write: (path: string, content: string) => use("write", { filePath: inTree(path), content }),
    mcp: (tool: string, input: object, server = "questline") => use(`${server}_${tool}`, input),
  },
  copilot: {
    ...openai,
    target: { cli: "copilot", model: "gpt-4.1" },
    shell: (command: string) => use("bash", { command, description: "Run" }),
    read: (path: string) => use("view", { path: inTree(path) }),
    write: (path: string, file_text: string) => use("create", { path: inTree(path), file_text }),
    mcp: (tool: string, input: object, server = "questline") => use(`${server}-${tool}`, input),
  },
  acp: {
    ...google,
    target: {
      cli: "acp",
      package: gemini.package!.name,
      version: gemini.package!.version,
      argv: ["gemini", "--acp", "--skip-trust"],
      model: "gemini-2.5-pro",
      capabilities: ["tool_limits"],
    },
  },
};

/** For `workerRig().run`. The Agent Client Protocol's client exists only as a bundle. */
export function jobWith(model: ScriptedModel, secrets: Record<string, string>) {
  const scripts = { bridge: dist("bridge.cjs"), tool: dist("questline-tool.cjs") };
  return { scripts, env: { ...secrets, RUNNER_TOOL_CACHE: model.toolCache } };
}
