// Files that were surely meant as the config, under a name that is not read.
import { distance } from "fastest-levenshtein";

const IN_FOLDER = /^\.github\/questline\/(config|configuration|settings|questline)\.(ya?ml|json|toml)$/i;
/** The extension is a settings file's, or a slip for one, or missing. A `questline.md` is someone's notes. */
const BESIDE =
  /^\.github\/\.?([\w -]{1,20}?)(?:[._-]?(?:config|rc))?((?:\.(?:y[a-z]{1,3}|json[c5]?|toml|txt)){0,2}) ?$/i;

export function isMisnamedConfig(path: string): boolean {
  if (/^\.github\/questline(\.ya?ml)?$/i.test(path)) return false;
  const [, stem = "", extension] = BESIDE.exec(path.toLowerCase()) ?? [];
  // `question.yml` is two edits away too, and is an issue form.
  const isNear = stem !== "question" && distance(stem, "questline") <= 2;
  return IN_FOLDER.test(path) || isNear || (Boolean(extension) && /^quests?$/.test(stem));
}
