// The two things that only an event can tell, since no later reading shows them.
import type { EmitterWebhookEvent } from "@octokit/webhooks";
import type { Press } from "./read/facts.ts";
import type { LabelHint } from "./read/issue.ts";

type Payload<Name extends EmitterWebhookEvent["name"] | "issues.labeled"> = EmitterWebhookEvent<Name>["payload"];

export function labelHintOf({ issue, sender }: Payload<"issues.labeled">): LabelHint {
  return { title: issue.title, body: issue.body ?? "", by: sender.login, updatedAt: Date.parse(issue.updated_at) };
}

export function pressOf(payload: Payload<"check_run" | "check_suite">, appId: number): Press | undefined {
  const { id, head_sha: head, app } = "check_run" in payload ? payload.check_run : payload.check_suite;
  const name = "requested_action" in payload ? payload.requested_action?.identifier : "rerun";
  const isPressed = name && app?.id === appId && payload.sender.type === "User";
  return isPressed ? { name, by: payload.sender.login, check: id, head } : undefined;
}
