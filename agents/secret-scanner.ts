// The one secret scanner, for the hub and the worker.
import { lintSource } from "@secretlint/core";
import { secretLintProfiler } from "@secretlint/profiler";
import { rules } from "@secretlint/secretlint-rule-preset-recommend";

// It would keep a record of every file for the life of the process.
secretLintProfiler.setEnabled(false);

/**
 * An agent must not be able to switch the scan off with a comment. Passwords in addresses are left to the security
 * review, because tests and examples are full of harmless ones.
 */
const UNUSED = /filter-comments|basicauth|database-connection-string/;
const config = { rules: rules.filter(({ meta }) => !UNUSED.test(meta.id)).map((rule) => ({ id: rule.meta.id, rule })) };

export interface Secret {
  text: string;
  kind: string;
  line: number;
}

/** Secretlint compares each find with every other, so a long text is read in windows. No secret outgrows the margin. */
const WINDOW = 128 * 1024;
const MARGIN = 16 * 1024;

export async function findSecrets(path: string, whole: string): Promise<Secret[]> {
  const found: Secret[][] = [];
  for (let start = 0, lines = 0; start < whole.length; start += WINDOW) {
    const from = Math.max(0, start - MARGIN);
    const content = whole.slice(from, start + WINDOW + MARGIN);
    const source = { content, filePath: path, ext: /\.\w+$/.exec(path)?.[0], contentType: "text" } as const;
    const { messages } = await lintSource({ source, options: { config, noPhysicFilePath: true } });
    found.push(
      messages
        .filter(({ range: [at] }) => from + at >= start && from + at < start + WINDOW)
        .map(({ range, ruleId, loc }) => ({
          text: content.slice(...range).trim(),
          kind: ruleId.replace("@secretlint/secretlint-rule-", ""),
          line: lines + loc.start.line,
        })),
    );
    lines += whole.slice(from, start + WINDOW - MARGIN).match(/\r?\n|\r(?!\n)|[\u2028\u2029]/g)?.length ?? 0;
  }
  return found.flat().filter(({ text }) => text !== "");
}
