import { count, oneLine } from "../../core/text.ts";
import { signalled } from "../signals.ts";
import { printable } from "../terminal.ts";
import { examine } from "./checks.ts";
import { fault, type Finding } from "./finding.ts";
import { live } from "./live/live.ts";
import { isInstalled, readSite, type Site } from "./site.ts";

export interface DoctorOptions {
  repo?: string;
  json?: boolean;
  live?: boolean;
  /** In minutes. */
  timeout: number;
}

const MARKS = { ok: "ok", warning: "warning", fault: "FAULT", unknown: "unknown" };
/** With a fault in one of these no quest can run. A scripted one needs no model key and no ruleset. */
const ESSENTIAL = ["workflow", "config", "repository", "actions", "hub", "app", "app secrets"];

export async function doctor(options: DoctorOptions): Promise<void> {
  const site = await readSite({ repo: options.repo });
  const mode = site.choices?.mode ?? null;
  const say = (text: string): void => (options.json ? undefined : console.log(printable(text)));
  say(`${site.fullName}${mode ? `, in ${mode} mode` : ""}\n`);
  const findings = await examine(site);
  say(table(findings));
  if (options.live) {
    say("");
    const proved = await tryLive(site, findings, options.timeout, say);
    say(`\n${table(proved)}`);
    findings.push(...proved);
  }

  const total = (status: Finding["status"]): number => findings.filter((each) => each.status === status).length;
  const ok = total("fault") === 0;
  say(`\n${count(total("fault"), "fault")}, ${count(total("warning"), "warning")}, ${total("unknown")} not checked.`);
  if (options.json) console.log(JSON.stringify({ repository: site.fullName, mode, ok, findings }));
  if (!ok) process.exitCode = 1;
}

async function tryLive(site: Site, found: Finding[], minutes: number, say: (text: string) => void): Promise<Finding[]> {
  const notRun = (why: string, fix: string): Finding[] => [
    { check: "quest", ...fault(`It was not run: ${why}.`, fix) },
  ];
  if (!isInstalled(site) || found.some(({ check, status }) => status === "fault" && ESSENTIAL.includes(check))) {
    return notRun("a fault above would stop it", "Fix that first.");
  }
  if (!site.repository.permissions?.push) return notRun("only a writer can start a quest", "Use a writer's token.");
  const stopping = new AbortController();
  void signalled().then(() => stopping.abort());
  return await live(site, { timeoutMs: minutes * 60_000, signal: stopping.signal, say });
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
