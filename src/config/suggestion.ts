import { distance } from "fastest-levenshtein";

const MOST_EDITS = 2;
const LETTERS_PER_EDIT = 4;
/** How much of a name its short form must keep, as `check_cmd` does of `check_command`. */
const SHORT_FORM_SHARE = 0.6;

/** The valid name that `typed` is a slip for. Undefined if none is close, since a wrong guess misleads. */
export function intendedName(typed: string, valid: readonly string[]): string | undefined {
  const word = lettersOf(typed);
  return valid
    .filter((name) => isTypo(word, lettersOf(name)) || isShortForm(word, lettersOf(name)))
    .sort((one, other) => distance(word, lettersOf(one)) - distance(word, lettersOf(other)))[0];
}

/** A sentence to append, with its leading space, or nothing. `prefix` is put before the name. */
export function suggestion(typed: string, valid: readonly string[], prefix = ""): string {
  const name = intendedName(typed, valid);
  return name === undefined ? "" : ` Did you mean ${prefix}${name}?`;
}

function lettersOf(name: string): string {
  return name.toLowerCase().replace(/[\s_.-]/g, "");
}

function isTypo(word: string, name: string): boolean {
  const edits = distance(word, name);
  // Two swapped letters count as two edits, but are one slip.
  const swapped = [...word].sort().join("") === [...name].sort().join("");
  return edits <= (swapped ? MOST_EDITS : Math.min(MOST_EDITS, Math.max(1, name.length / LETTERS_PER_EDIT)));
}

/** The word only leaves letters out of the name, or only adds to its end, as a unit does. */
function isShortForm(word: string, name: string): boolean {
  if (word.startsWith(name)) return name.length >= word.length * SHORT_FORM_SHARE;
  return distance(word, name) === name.length - word.length && word.length >= name.length * SHORT_FORM_SHARE;
}
