// The part of `init` that needs the user's token: the organisation's config, and the offers.
import { createInterface } from "node:readline/promises";
import { isRefusal, reasonOf, statusOf } from "../../app/github/errors.ts";
import { type Reach, remoteFor } from "../../app/github/remote.ts";
import { isTip } from "../../app/read/rules.ts";
import { sourceAt } from "../../app/read/source.ts";
import { completeTips, type Tips } from "../../app/read/tips.ts";
import { connect, type Connection, readRepository } from "../github.ts";
import { printable } from "../terminal.ts";
import { UserError } from "../user-error.ts";
import { type Offer, OFFERS, type Situation } from "./offers.ts";
import type { InitOptions } from "./options.ts";
import type { Elsewhere } from "./plan.ts";

export interface GitHub extends Connection {
  defaultBranch: string;
  elsewhere: Elsewhere;
}

/** A string says why GitHub cannot be asked. The files need no token, so that is no error. */
export async function reachGitHub(dir: string): Promise<GitHub | string> {
  try {
    const connection = await connect({ dir });
    const { id, default_branch: defaultBranch } = await readRepository(connection);
    const { at, fullName: name } = connection;
    const open = (other: string): ReturnType<typeof sourceOf> => sourceOf({ ...connection, id }, other);
    return { ...connection, defaultBranch, elsewhere: { name, open, organisation: await open(`${at.owner}/.github`) } };
  } catch (error) {
    if (isRefusal(error)) return `GitHub refused: ${reasonOf(error)}`;
    // This command has no --repo.
    if (error instanceof UserError) return error.message.replace(/ Run this in a clone.*/, "");
    throw error;
  }
}

async function sourceOf(reach: Reach, name: string): Promise<Awaited<ReturnType<typeof sourceAt>> | null> {
  const tips: Tips = new Map();
  await completeTips(reach, tips, [name]);
  const tip = tips.get(name);
  if (tip instanceof Error) throw new UserError(`${name} cannot be read: ${tip.message}`);
  return isTip(tip) ? await sourceAt(remoteFor(reach, tip.name, tip.id), tip.commit) : null;
}

/** One that GitHub refuses does not hold up the rest, and sets the exit code. */
export async function makeOffers(situation: Situation, options: InitOptions): Promise<void> {
  const say = (text: string): void => console.log(printable(`  ${text}`));
  let isSettled = true;
  for (const [subject, find] of Object.entries(OFFERS)) {
    let isAsked = subject.includes("gate") && options.requireGate;
    try {
      const offer = await find(situation);
      if (offer === undefined) continue;
      isSettled = false;
      if (typeof offer === "string") {
        say(offer);
        if (isAsked) process.exitCode = 1;
      } else if (await agrees(offer, options)) {
        isAsked = true;
        await offer.accept();
        say(`Done: ${offer.what}.`);
      } else {
        const how = `${offer.isGate ? "--require-gate" : "--yes"} does it.`;
        say([`Not done: ${offer.what}.`, offer.caution ?? [], how].flat().join(" "));
      }
    } catch (error) {
      // An organisation's setting overrules a repository's with a 409.
      if (!(error instanceof Error) || !(isRefusal(error) || statusOf(error) === 409)) throw error;
      isSettled = false;
      say(
        `Could not set up ${subject}: ${reasonOf(error).replace(/\.$/, "")}. An admin of the repository can run this again.`,
      );
      if (isAsked) process.exitCode = 1;
    }
  }
  if (isSettled) say("Nothing to change.");
}

async function agrees({ what, caution, isGate }: Offer, { yes, requireGate, dryRun }: InitOptions): Promise<boolean> {
  if (dryRun) return false;
  if (isGate ? requireGate : yes) return true;
  if (yes || !process.stdin.isTTY) return false;
  using terminal = createInterface({ input: process.stdin, output: process.stdout });
  const question = [`  ${what}?`, caution ?? [], isGate ? "[y/N] " : "[Y/n] "].flat().join(" ");
  const answer = await terminal.question(printable(question)).catch(() => {
    throw new UserError("\nStopped. The files are written, and running this again asks the rest.");
  });
  return answer.trim() === "" ? !isGate : /^y(es)?$/i.test(answer.trim());
}
