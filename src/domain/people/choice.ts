import type { Question } from "../journal/values.ts";
import { newText, parseDirective } from "./comment-text.ts";

/** A plain choice is short. The limits also bound the work, whatever the length of the comment. */
const MAX_CHARACTERS = 500;
const MAX_TOKENS = 50;

/** Punctuation that changes the meaning: a question, trailing off, `-1`, `!B`, and faces such as `:(` and `:D`. */
const DOUBT = /\?|\.\.|(?<![\p{L}\p{N}])(?:[-–—]\d|![\p{L}\p{N}])|[:;]-?(?:\(|[a-z]\b)/u;
/** Words, and each symbol apart from harmless punctuation, so that `~`, `+` or `👎` never goes unnoticed. */
const TOKEN = /[\p{L}\p{N}][\p{L}\p{N}\p{M}]*|[^\s.,:;!*_`"“”()\-–—。]/gu;

// The grammar, over tokens joined by spaces: courtesies, "let's go with", the option, "is fine", courtesies.
const COURTESY =
  "(?:please|pls|plz|(?:many )?thanks(?: a lot)?|thank you|thx|ty|cheers|ok|okay|yes|yeah|yep|sure|definitely|(?:sounds|looks) good|lgtm|go ahead|[👍🙏✅✔👌🚀🙂😊🎉])";
const SUBJECT = "(?:lets|let us|(?:i|we)(?:d|ll| would| will)?|we should)";
const VERB =
  "(?:go(?: ahead)? with|go for|going with|proceed with|do|use|take|pick|choose|select|prefer|like|want|build|implement|vote(?: for)?)";
const LEAD = new RegExp(
  `^(?:(?:${COURTESY}|hi|hello|hey|great) ){0,3}(?:(?:${SUBJECT} )?(?:just )?${VERB} |(?:my |the )?(?:answer|choice|vote|pick) (?:is )?)?$`,
  "u",
);
const TAIL = new RegExp(
  `^(?: it is| is (?:fine|good|great|best|my choice)| works| then)?(?: for (?:me|us))?(?: ${COURTESY}(?: to me)?){0,3}$`,
  "u",
);
const NOUN = "(?:option|choice|number|approach|alternative|variant)";
const LABEL = new RegExp(`^(?:${NOUN} )?(?:# (?=\\d))?([a-z1-9])(?: (.+))?$`);
const SPELLED = new RegExp(`^(?:${NOUN} )?(one|two|three|four|five)$`);
const ORDINAL = new RegExp(`^(?:the )?(\\w+)(?: one| ${NOUN})?$`);
const RECOMMENDATION = new RegExp(
  `^(?:(?:your|the) recommendation|your suggestion|(?:your |the |as )?recommended(?: one| ${NOUN})?|(?:as|what|whatever|the one) you (?:recommend|suggest)(?:ed)?)$`,
);
/** As a reply these may answer the whole comment, so they do not name an option that has them for its title. */
const STOCK_REPLY = new RegExp(`^(?:${COURTESY}|no|none|neither|both|all|go|do it|stop|wait|later|)$`, "u");

const LETTERS = [..."abcdefghijklmnopqrstuvwxyz"];
const NUMBERS = [
  ["1", "one", "first", "1st"],
  ["2", "two", "second", "2nd"],
  ["3", "three", "third", "3rd"],
  ["4", "four", "fourth", "4th"],
  ["5", "five", "fifth", "5th"],
];

/** A reading that names no option for certain. It spoils every other reading of the same reply. */
const UNCLEAR = -1;

/**
 * The index of the option that a reply plainly chooses, or nothing where an agent must read it. Every word must be
 * accounted for by the grammar, and every way of reading the words must lead to the same option.
 */
export function readChoice(body: string, question: Question): number | undefined {
  const written = newText(body);
  if (written.length > MAX_CHARACTERS) return undefined;
  const directive = parseDirective(written);
  const text = normalised(directive?.verb === "choose" ? directive.text : written);
  const tokens = tokensOf(text);
  if (DOUBT.test(text) || tokens.length > MAX_TOKENS) return undefined;

  const titles = question.options.map(({ title }) => tokensOf(normalised(title)).join(" "));
  const readings = new Set(namesIn(tokens).flatMap((name) => readingsOf(name, titles, question.recommended)));
  const [index = UNCLEAR] = readings;
  return readings.size === 1 && question.options[index] ? index : undefined;
}

function normalised(text: string): string {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/['’\u200b]|\ufe0f|\p{Emoji_Modifier}/gu, "")
    .replace(/:\+1:|:thumbsup:|:-?\)/g, " 👍 ");
}

function tokensOf(text: string): readonly string[] {
  return text.match(TOKEN) ?? [];
}

/** Whatever may be left when the words around a choice are taken off both ends. */
function namesIn(tokens: readonly string[]): string[] {
  const cuts = [...tokens.keys(), tokens.length];
  const starts = cuts.filter((at) => LEAD.test([...tokens.slice(0, at), ""].join(" ")));
  const ends = cuts.filter((at) => TAIL.test(["", ...tokens.slice(at)].join(" ")));
  return starts.flatMap((start) => ends.filter((end) => end > start).map((end) => tokens.slice(start, end).join(" ")));
}

function readingsOf(name: string, titles: readonly string[], recommended: number): number[] {
  const readings = [
    ...titles.map((title, index) => (isTitle(name, title) ? index : undefined)),
    RECOMMENDATION.test(name) ? recommended : undefined,
    byLabel(name, titles, recommended),
    byPosition(name, titles, recommended),
  ];
  return readings.filter((reading) => reading !== undefined);
}

function isTitle(name: string, title: string): boolean {
  return !STOCK_REPLY.test(title) && (name === title || name === `the ${title}`);
}

/** "B", "option 2", or either followed by that option's own title. */
function byLabel(name: string, titles: readonly string[], recommended: number): number | undefined {
  const [, label, rest] = LABEL.exec(name) ?? [];
  if (label === undefined) return undefined;
  const isLetter = LETTERS.includes(label);
  const index = isLetter ? LETTERS.indexOf(label) : Number(label) - 1;
  if (rest === undefined) return unlessInOtherTitle(index, isLetter ? [label] : (NUMBERS[index] ?? []), titles);

  const marked = index === recommended && [`${titles[index]} recommended`, "recommended"].includes(rest);
  if (rest === titles[index] || marked) return index;
  return undefined;
}

/** "Two", "the second one", "the last option". */
function byPosition(name: string, titles: readonly string[], recommended: number): number | undefined {
  const word = ORDINAL.exec(name)?.[1] ?? "";
  if (word === "last") return unlessInOtherTitle(titles.length - 1, [word], titles);
  const spelled = SPELLED.exec(name)?.[1];
  const index = NUMBERS.findIndex(([, cardinal, ...ordinals]) => cardinal === spelled || ordinals.includes(word));
  if (index < 0) return undefined;
  // A lone "second" may second the recommendation.
  if (name === "second" && index !== recommended) return UNCLEAR;
  return unlessInOtherTitle(index, NUMBERS[index] ?? [], titles);
}

/** Beside "3 retries" or "Rewrite in C", a "3" or a "C" may point at that title. An article points at nothing. */
function unlessInOtherTitle(index: number, words: readonly string[], titles: readonly string[]): number {
  const mentions = (title: string): boolean =>
    words.some((word) =>
      word === "a" ? /(?:^| )a$|\b(?:option|plan) a /.test(title) : title.split(" ").includes(word),
    );
  return titles.some((title, other) => other !== index && mentions(title)) ? UNCLEAR : index;
}
