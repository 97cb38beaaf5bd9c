import type { Answer, Option } from "../answers.ts";
import type { Question } from "../journal/values.ts";
import { oneLine, paragraphs, plural } from "../text/format.ts";
import { sanitize } from "../text/sanitize.ts";

const MIN_OPTIONS = 2;
const MAX_OPTIONS = 5;
const TITLE_LIMIT = 120;
const TEXT_LIMIT = 600;
const QUESTION_LIMIT = 1200;

interface Occasion {
  /** The brief's intent. */
  why: string;
  followUp: boolean;
  timeoutMinutes: number | undefined;
}

export function letterOf(index: number): string {
  return String.fromCharCode("A".charCodeAt(0) + index);
}

/** Faults in the form of a question, worded for the agent that must fix them. A settled answer has none. */
export function checkQuestion({ outcome, question, options, recommended }: Answer<"shape">): string[] {
  if (outcome === "settled") return [];
  const titles = options.map(({ title }) => comparable(title));
  const faults = [
    question.trim() === "" && "The question is empty.",
    (options.length < MIN_OPTIONS || options.length > MAX_OPTIONS) &&
      `Give ${MIN_OPTIONS} to ${MAX_OPTIONS} options, not ${options.length}.`,
    ...options.flatMap(({ title, approach, tradeoffs }, index) => {
      const option = `Option ${letterOf(index)}`;
      const first = titles.indexOf(comparable(title));
      return [
        titles[index] === ""
          ? `${option} has no title.`
          : first < index && `${option} has the same title as option ${letterOf(first)}.`,
        approach.trim() === "" && `${option} has no approach.`,
        tradeoffs.trim() === "" && `${option} has no trade-offs.`,
      ];
    }),
    (recommended === undefined || !options[recommended]) &&
      "`recommended` must be the index of one of the options, counted from 0.",
  ];
  return faults.filter((fault) => fault !== false);
}

/** Symbols count, since "C" and "C++" are different titles. */
function comparable(title: string): string {
  return title
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s.,:;!*_`"-]+/g, " ")
    .trim();
}

export function directionOf({ title, approach, tradeoffs }: Option): string {
  return paragraphs(title.trim(), approach.trim(), tradeoffs.trim() && `Trade-offs: ${tradeoffs.trim()}`);
}

/** The comment that asks. Its first line is plain prose, so that a mention can go in front of it. */
export function questionComment(question: Question, { why, followUp, timeoutMinutes }: Occasion): string {
  const letter = letterOf(question.recommended);
  const recommended = question.options[question.recommended];
  return paragraphs(
    followUp
      ? "Thanks for your reply. I have one more question before I plan this."
      : "This could go more than one way, and I'd like your call before I plan it.",
    !followUp && why.trim() !== "" && `The goal, as I understand it: ${inline(why, TEXT_LIMIT)}`,
    inline(question.text, QUESTION_LIMIT),
    ...question.options.flatMap(({ title, approach, tradeoffs }, index) => [
      `**${letterOf(index)}. ${inline(title, TITLE_LIMIT)}**${index === question.recommended ? " (recommended)" : ""}`,
      inline(approach, TEXT_LIMIT),
      tradeoffs.trim() !== "" && `*Trade-offs:* ${inline(tradeoffs, TEXT_LIMIT)}`,
    ]),
    "---",
    recommended && `I recommend **${letter}** (${inline(recommended.title, TITLE_LIMIT)}).`,
    `Reply with a letter, such as \`${letter}\`, or in your own words: you can mix options, add a condition or ask me something.`,
    timeoutMinutes === undefined
      ? "This issue waits until you reply."
      : `If I hear nothing within ${duration(timeoutMinutes)}, I'll go ahead with ${letter}.`,
  );
}

/** An agent's text as one paragraph. It keeps its code spans, but cannot hide an option or pass for one. */
function inline(text: string, limit: number): string {
  const markup = /(?<!`)`[^`]+`(?!`)|https?:\/\/[^\s\\`*<[]+|[\\`*~<[]|(?<![a-z\d])_|_(?![a-z\d])|^[#>-]/gi;
  return sanitize(oneLine(text, limit).replace(markup, (found) => (found.length > 1 ? found : `\\${found}`)));
}

function duration(minutes: number): string {
  if (minutes >= 1440 && minutes % 1440 === 0) return plural(minutes / 1440, "day");
  return minutes >= 60 && minutes % 60 === 0 ? plural(minutes / 60, "hour") : plural(minutes, "minute");
}
