const VERBS = [
  "steer",
  "pause",
  "resume",
  "redo",
  "abort",
  "choose",
  "approve",
  "remember",
  "include",
  "revert",
] as const;

/** What people type from habit with other tools, or by a slip. Any other word may be a route or a path, such as `/orders`. */
const NEAR_MISSES: ReadonlySet<string> = new Set(
  `model retry rerun restart continue unpause stop cancel skip merge lgtm reject help hydraflow
  approved aprove approv chose resum stear remeber`.split(/\s+/),
);

export interface Directive {
  verb: (typeof VERBS)[number];
  /** The rest of the comment, trimmed, of any number of lines. */
  text: string;
}

/** The verb must end cleanly: `/pause.sh` names a file, and `/approve?` asks about approving. */
const OPENING = /^\/([a-z]+)(?:[.,:;!]*(?=\s|$)|:)/i;

/** The directive that a comment starts with. One that is quoted, fenced or further down is only talked about. */
export function parseDirective(body: string): Directive | undefined {
  const comment = body.trim();
  const [opening = "", word = ""] = OPENING.exec(comment) ?? [];
  const verb = VERBS.find((known) => known === word.toLowerCase());
  return verb && { verb, text: comment.slice(opening.length).trim() };
}

/** The directive of a comment, which may stand below a quote, as "Quote reply" puts it. */
export function directiveIn(body: string): Directive | undefined {
  return parseDirective(body) ?? (/^\s*>/.test(body) ? parseDirective(newText(body)) : undefined);
}

/** Whether the comment has words for an agent. A directive has only where it has more than its one-word argument. */
export function saysSomething(body: string): boolean {
  const directive = directiveIn(body);
  if (!directive) return body.trim() !== "";
  return directive.verb === "revert" || (directive.verb !== "include" && /\s/.test(directive.text));
}

/** The word that a comment starts with, if that was most likely meant as a directive, and is none. */
export function nearMissIn(body: string): string | undefined {
  const word = OPENING.exec(newText(body))?.[1]?.toLowerCase();
  return word && NEAR_MISSES.has(word) ? word : undefined;
}

/** The logins that a directive's text starts with, in lower case. A login alone needs no `@`. */
export function loginsIn(text: string): string[] {
  const [list = ""] =
    /^(?:(?:[\s,]|and\b)*@[\w.-]+(?:\[bot\])?)+|^[\w.-]+(?:\[bot\])?$/i.exec(text.replaceAll("`", "")) ?? [];
  return [...list.toLowerCase().matchAll(/(?:^|@)([\w.-]*[\w-](?:\[bot\])?)/g)].flatMap(([, login]) => login ?? []);
}

/** `>100 rows` and `>= 2` compare; they do not quote. */
const QUOTE = /^\s*>(?![\d=])/;
const FENCE = /^(?:`{3,}(?=[^`]*$)|~{3,})/;
const SIGNATURE =
  /^(?:sent from (?:my (?:iphone|ipad|android|phone|mobile|blackberry|(?:samsung )?galaxy)(?: (?:smart)?phone| device)?|(?:outlook|gmail|(?:yahoo |proton )?mail)(?: for (?:ios|iphone|android|windows))?)|get outlook for (?:ios|android)(?: ?<https:\S+>)?)\.?$/i;
const ORIGINAL_MESSAGE = /^-{2,} ?original message ?-{2,}$/i;
const OUTLOOK_HEADER = /^(?:_{10,}\n)?From: .+\n(?:Sent|Date): .+\n(?:To|Subject): /;
const DATED = /^On (?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*\.?,? )?(?:[A-Z][a-z]{2,8}\.? )?\d/;
const STAMPED = /\d:\d\d|\d{4}|\d\/\d|\w@\w/;
const MAX_ATTRIBUTION_LINES = 3;

/**
 * What the person newly wrote, without quotes, e-mail trailers and hidden comments. Only what is known to be
 * boilerplate goes. A signature of the person's own stays, since a postscript may hide in it.
 */
export function newText(body: string): string {
  const lines = body.split(/\r\n?|\n/);
  const trimmed = lines.map((line) => line.trim());
  const kept: string[] = [];
  let fence: string | undefined;
  let resumeAt = 0;
  for (const [index, line] of lines.entries()) {
    if (index < resumeAt) continue;
    const text = line.trim();
    if (fence !== undefined) {
      if (text.startsWith(fence)) fence = undefined;
      kept.push(line);
      continue;
    }
    const ahead = trimmed.slice(index, index + 4);
    // These clients append the earlier message without marking its lines as quoted.
    if (ORIGINAL_MESSAGE.test(text) || OUTLOOK_HEADER.test(ahead.join("\n"))) break;
    resumeAt = index + attributionLength(ahead);
    if (resumeAt > index || QUOTE.test(line) || SIGNATURE.test(text)) continue;
    fence = FENCE.exec(text)?.[0];
    kept.push(line);
  }
  return withoutComments(kept.join("\n")).trim();
}

/** How many of these lines are an "On DATE, NAME wrote:", which mail clients wrap. */
function attributionLength(lines: readonly string[]): number {
  if (!DATED.test(lines[0] ?? "")) return 0;
  const length = lines.slice(0, MAX_ATTRIBUTION_LINES).findIndex((line) => line.endsWith("wrote:")) + 1;
  const span = lines.slice(0, length);
  const unbroken = span.slice(1).every((line) => line !== "" && !line.startsWith("On ") && !QUOTE.test(line));
  return unbroken && STAMPED.test(span.join(" ")) ? length : 0;
}

/** A comment inside code is in plain sight, and one that is never closed may be, so both stay. */
export function withoutComments(text: string): string {
  const token = /```[\s\S]*?(?:```|$)|~~~[\s\S]*?(?:~~~|$)|`+[^`\n]*`*|\\<|<!(?=--)[\s\S]*?(?:-->|$)/g;
  return text.replace(token, (found) => (found.startsWith("<") && found.endsWith("-->") ? "" : found));
}
