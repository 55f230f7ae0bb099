// What providers say about their limits in a response's headers.
import type { IncomingHttpHeaders } from "node:http";
import type { UsageLimit } from "../../agents/adapters/adapter.ts";

const UNIT_MS: Record<string, number> = { ms: 1, s: 1_000, m: 60_000, h: 3_600_000, d: 86_400_000 };
/** Anthropic puts the limit's name before the measure, and OpenAI after it. */
const MEASURED = /^(?:anthropic-ratelimit-(.+)-(?:remaining|utilization)|x-ratelimit-remaining-(.+))$/;

export function usageLimits(headers: IncomingHttpHeaders): UsageLimit[] {
  return Object.entries(headers).flatMap(([header, value]) => {
    const match = MEASURED.exec(header);
    if (!match) return [];
    const sibling = (measure: string): unknown => headers[header.replace(/remaining|utilization/, measure)];
    const used = header.endsWith("utilization") ? Number(value) : 1 - Number(value) / Number(sibling("limit"));
    if (!Number.isFinite(used)) return [];
    const name = (match[1] ?? match[2] ?? "").replace("unified-", "");
    return [{ name, usedPercent: Math.floor(used * 100 + 1e-9), resetAt: timeOf(sibling("reset")) }];
  });
}

/** When a refused request may be tried again; undefined unless the provider said so. */
export function resetOf(headers: IncomingHttpHeaders): number | undefined {
  const spent = usageLimits(headers).flatMap(({ usedPercent = 0, resetAt }) => (usedPercent >= 100 && resetAt) || []);
  const ms = headers["retry-after-ms"];
  return (
    timeOf(typeof ms === "string" ? `${ms}ms` : undefined) ??
    timeOf(headers["retry-after"]) ??
    (spent.length > 0 ? Math.max(...spent) : undefined) ??
    timeOf(headers["anthropic-ratelimit-unified-reset"] ?? headers["x-ratelimit-reset"] ?? headers["ratelimit-reset"])
  );
}

/** From seconds to wait, a duration such as `6m0s`, a Unix time in seconds or milliseconds, or a date. */
export function timeOf(value: unknown): number | undefined {
  const text = typeof value === "string" || typeof value === "number" ? String(value).trim() : "";
  if (text.length > 64) return undefined;
  if (/^\d{1,13}(\.\d+)?$/.test(text)) {
    const number = Number(text);
    return Math.round(number >= 1e12 ? number : number >= 1e9 ? number * 1000 : Date.now() + number * 1000);
  }
  if (/^(\d{1,10}(\.\d+)?(ms|[smhd]))+$/.test(text)) {
    const parts = [...text.matchAll(/([\d.]+)([a-z]+)/g)];
    return Math.round(
      parts.reduce((time, [, amount, unit = ""]) => time + Number(amount) * UNIT_MS[unit]!, Date.now()),
    );
  }
  // Date.parse finds a date in almost anything.
  return (/\d{4}.*\d\d:\d\d/.test(text) && Date.parse(text)) || undefined;
}
