// Picks one of the candidates, given what has gone wrong with others.
import type { Assignment, Chosen, Failure } from "../../core/messages.ts";
import { OWN } from "../../core/target.ts";
import type { Secrets } from "./adapter.ts";
import { candidatesFor, type Choice } from "./candidates.ts";

const CHANGES = ["model", "provider", "cli"] as const;
const MOST_KEYS = 200;

/** The hub hands keys back in `avoid` without their cause, so the key of a broken target carries it. */
const MARKS: Partial<Record<Failure, string>> = { auth: " (cannot log in)", not_installed: " (not installed)" };

export function keyAfter(key: string, failure: Failure): string {
  return key + (MARKS[failure] ?? "");
}

type Parts = Record<(typeof CHANGES)[number], string>;

function partsOf(key: string): Parts {
  const [cli = "", provider = "", ...model] = key.split("/");
  return { cli, provider, model: model.join("/") };
}

/** Whether what befell the target of `avoided` holds for the target of `key` too. */
function rulesOut(avoided: string, key: string): boolean {
  const [was, is] = [partsOf(avoided), partsOf(key)];
  const isSameAccount = was.provider === is.provider && (is.provider !== OWN || was.cli === is.cli);
  if (avoided.endsWith(MARKS.not_installed!)) return was.cli === is.cli;
  return isSameAccount && (avoided.endsWith(MARKS.auth!) || was.model === is.model);
}

const isMarked = (key: string): boolean => Object.values(MARKS).some((mark) => key.endsWith(mark));

/** The widest way in which a target differs from the first choice. */
function changeFrom(first: Choice, other: Choice): (typeof CHANGES)[number] | undefined {
  return CHANGES.findLast((part) => partsOf(first.key)[part] !== partsOf(other.key)[part]);
}

export function choose(assignment: Assignment, secrets: Secrets): { choice?: Choice; chosen: Chosen } {
  const { avoid = [], authorVendors = [], rules } = assignment;
  const { candidates, unfit } = candidatesFor(assignment, secrets);
  const isOutsider = ({ vendor }: Choice): boolean => vendor !== undefined && !authorVendors.includes(vendor);
  const isAuthor = ({ vendor }: Choice): boolean => vendor !== undefined && authorVendors.includes(vendor);
  // The stated first choice gives way only if it is the author's vendor.
  const outsiders = candidates[0] && isAuthor(candidates[0]) ? candidates.filter(isOutsider) : [];
  const ranked = [...new Set([...outsiders, ...candidates])];

  const breakage = ({ key }: Choice): string | undefined => avoid.find((each) => isMarked(each) && rulesOut(each, key));
  const cause = (each: Choice): string | undefined => breakage(each) ?? avoid.find((key) => rulesOut(key, each.key));
  // `fallback` is about limits. A broken target is as good as absent, so the next one becomes the first choice.
  const working = ranked.filter((each) => !breakage(each));
  const [first] = working;
  const permitted = first
    ? [first, ...rules.config.fallback.flatMap((step) => working.filter((each) => changeFrom(first, each) === step))]
    : [];
  const choice = permitted.find((each) => !cause(each));

  function whyNot(each: Choice): string {
    const avoided = cause(each);
    if (avoided?.endsWith(MARKS.auth!)) return `it could not log in. ${loginAdvice(each).slice(0, -1)}`;
    if (avoided)
      return isMarked(avoided)
        ? "it could not be installed. The runner needs npm and its registry"
        : "it is at a limit";
    if (!permitted.includes(each)) return `\`fallback\` does not allow another ${changeFrom(first!, each)}`;
    return isAuthor(each) && choice && isOutsider(choice)
      ? "its vendor wrote the change"
      : "it comes later in the order of preference";
  }
  // Targets that stand or fall together go by one key, so that the hub does not try each in turn.
  const usable = [...permitted, ...ranked.filter(breakage)].map((each) => cause(each) ?? each.key);
  const others = ranked.filter((each) => each !== choice).map((each) => `${each.key}: ${whyNot(each)}.`);
  const chosen = { usable: [...new Set(usable)].slice(0, MOST_KEYS), passedOver: [...others, ...unfit] };
  return { choice, chosen: choice ? { key: choice.key, vendor: choice.vendor, ...chosen } : chosen };
}

export function loginAdvice({ routes }: Choice): string {
  const secrets = routes.flatMap(({ secret }) => secret ?? []).join(" or ");
  if (secrets) return `Check the repository secret ${secrets}, and that its account may use the model.`;
  const [route] = routes;
  return route
    ? `Give the provider ${route.gateway ?? route.provider} a \`secret\`.`
    : "Check the key that its program logs in with, which a repository secret must hold.";
}
