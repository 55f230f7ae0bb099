import { count, oneLine } from "../../core/text.ts";
import { printable } from "../terminal.ts";
import { examine } from "./checks.ts";
import type { Finding } from "./finding.ts";
import { readSite } from "./site.ts";

export interface DoctorOptions {
  repo?: string;
  json?: boolean;
}

const MARKS = { ok: "ok", warning: "warning", fault: "FAULT", unknown: "unknown" };

export async function doctor(options: DoctorOptions): Promise<void> {
  const site = await readSite({ repo: options.repo });
  const mode = site.choices?.mode ?? null;
  const say = (text: string): void => (options.json ? undefined : console.log(printable(text)));
  say(`${site.fullName}${mode ? `, in ${mode} mode` : ""}\n`);
  const findings = await examine(site);
  say(table(findings));

  const total = (status: Finding["status"]): number => findings.filter((each) => each.status === status).length;
  const ok = total("fault") === 0;
  say(`\n${count(total("fault"), "fault")}, ${count(total("warning"), "warning")}, ${total("unknown")} not checked.`);
  if (options.json) console.log(JSON.stringify({ repository: site.fullName, mode, ok, findings }));
  if (!ok) process.exitCode = 1;
}

function table(findings: Finding[]): string {
  const width = Math.max(...findings.map(({ check }) => check.length));
  const row = (mark: string, check: string, text: string): string =>
    `${mark.padEnd(8)} ${check.padEnd(width)}  ${oneLine(text)}`;
  return findings
    .flatMap(({ status, check, message, fix }) => [
      row(MARKS[status], check, message),
      fix ? row("", "", `Fix: ${fix}`) : [],
    ])
    .flat()
    .join("\n");
}
