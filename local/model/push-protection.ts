import { RuleViolation } from "./rulesets.ts";
import type { Act } from "./world.ts";

class SecretDetected extends RuleViolation {
  override readonly metadata = {
    secret_scanning: { bypass_placeholders: [{ placeholder_id: "local", token_type: "CUSTOM_PATTERN" }] },
  };

  constructor(status?: number) {
    super(["Secret detected in content"], status);
  }
}

export function scanContent({ world }: Act, content: Buffer, status?: number): void {
  if ([...world.blockedSecrets].some((secret) => content.includes(secret))) throw new SecretDetected(status);
}

/** Any new commit that adds a secret refuses the push, even when a later one takes it out. */
export async function scanPush({ world, repo }: Act, sha: string): Promise<void> {
  for (const secret of world.blockedSecrets) {
    const search = [
      "log",
      "-1",
      "--format=%H",
      "--diff-filter=AM",
      `-S${secret}`,
      sha,
      "--not",
      ...repo.git.refs.values(),
    ];
    if (await repo.git.ask(...search)) throw new SecretDetected();
  }
}
