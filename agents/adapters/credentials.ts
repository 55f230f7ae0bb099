// The logins that work through the key proxy with no more config than a repository secret.
import type { Credential } from "./adapter.ts";

export const ANTHROPIC: Credential = {
  provider: "anthropic",
  vendor: "anthropic",
  models: /^(claude-|(opus|sonnet|haiku)\b)/i,
  protocols: ["anthropic"],
  secret: "ANTHROPIC_API_KEY",
  baseUrlVariable: "ANTHROPIC_BASE_URL",
  defaultBaseUrl: "https://api.anthropic.com",
};

export const CLAUDE_SUBSCRIPTION: Credential = {
  ...ANTHROPIC,
  provider: "claude-subscription",
  secret: "CLAUDE_CODE_OAUTH_TOKEN",
  isBearer: true,
};

export const OPENAI: Credential = {
  provider: "openai",
  vendor: "openai",
  models: /^(gpt-|o\d)/i,
  protocols: ["openai_responses", "openai_chat"],
  secret: "OPENAI_API_KEY",
  baseUrlVariable: "OPENAI_BASE_URL",
  defaultBaseUrl: "https://api.openai.com/v1",
};

export const GOOGLE: Credential = {
  provider: "google",
  vendor: "google",
  models: /^gemini-/i,
  protocols: ["gemini"],
  secret: "GEMINI_API_KEY",
  baseUrlVariable: "GOOGLE_GEMINI_BASE_URL",
  defaultBaseUrl: "https://generativelanguage.googleapis.com",
};

export const CREDENTIALS: Credential[] = [ANTHROPIC, CLAUDE_SUBSCRIPTION, OPENAI, GOOGLE];

/** Who makes a model, where its name tells. */
export function vendorOf(model: string): string | undefined {
  return CREDENTIALS.find(({ models }) => models.test(model))?.vendor;
}
