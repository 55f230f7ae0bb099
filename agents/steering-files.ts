import { isOwnConfig, isWorkflow } from "../core/names.ts";

const FILES = [
  String.raw`(AGENTS?|CLAUDE|GEMINI)(\.local|\.override)?\.md`,
  String.raw`\.mcp\.json|\.vscode/mcp\.json|opencode\.jsonc?|\.cursorrules`,
  // A link in the place of `.github` could lead to any of the rest.
  String.raw`\.github(/(copilot-[^/]*|mcp\.json))?`,
];
const FOLDERS = [
  String.raw`\.(agents|claude|codex|copilot|cursor|gemini|kader|opencode)`,
  String.raw`\.github/(agents|chatmodes|copilot|hooks|instructions|prompts|skills)`,
];
const STEERING = new RegExp(`(^|/)((${FILES.join("|")})$|(${FOLDERS.join("|")})(/|$))`, "i");

/** Whether Questline or an agent CLI may take instructions or settings from this path. */
export function isSteeringFile(path: string): boolean {
  return STEERING.test(path) || (isOwnConfig(path) && !isWorkflow(path));
}
