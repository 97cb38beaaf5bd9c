import { alignFence, anyOf, CODE_SPAN, ESCAPED, splitAtFences } from "./markdown.ts";
import { CLOSING_KEYWORD, MENTION_SIGN, SCOPED_NAME, WEB_ADDRESS } from "./references.ts";

const ZERO_WIDTH_SPACE = "\u200b";
const TABLE_RULE = /^[ \t>|:]*-[ \t|:-]*$/m;

/** An HTML tag or block. An address in angle brackets is neither. */
const TAG = /<(?=[a-z/?!]|[^\s<>]*`)(?!(?:https?:\/\/[^\s<>`]*|[\w.+-]+@[\w.-]+)>)/u;
/** The start of a link's target or label, unless it clearly ends before the next backtick. */
const OPEN_LINK = /(?<=\])\((?![^()`"'<\\\n]*(?:"[^"`\\\n]*")?\))|(?:(?<=\])\[|\[(?=\^))(?![^[\]`\\\n]*\])/u;
/** A forge links a bare address up to the next space, whatever is in it. */
const ADDRESS = /(?:(?:https?|ftp):\/\/|www\.)[^ \t\n]*/u;

type Rule = readonly [pattern: RegExp, change: (found: string, inTable: boolean) => string];

/**
 * How prose is escaped; the first rule that matches wins. Code is left alone, which is safe only if the forge also
 * parses it as code, so any markup that could consume one of its backticks is escaped.
 */
const RULES: readonly Rule[] = [
  [/\\?<!--/u, breakComment],
  [ESCAPED, (found) => found.replace(/(?<=`)`/g, "\\`")],
  [CODE_SPAN, (found, inTable) => (inTable ? found.replace(/\\.|\|/g, (pipe) => pipe.padStart(2, "\\")) : found)],
  [anyOf(/`+|~{3,}/u, TAG, OPEN_LINK), (found) => found.replace(/./g, "\\$&")],
  [WEB_ADDRESS, (found) => breakMentions(encodeMarkup(found), /[/=]/)],
  [ADDRESS, (found) => breakMentions(encodeMarkup(found))],
  [SCOPED_NAME, (found) => `\`${found}\``],
  [MENTION_SIGN, (found) => found + ZERO_WIDTH_SPACE],
  [CLOSING_KEYWORD, (found) => `${found}issue `],
];
const FINDER = anyOf(...RULES.map(([pattern], index) => new RegExp(`(?<rule${index}>${pattern.source})`, "u")));

/**
 * Sanitises an agent's Markdown for posting: it cannot mention anyone, close an issue, or hide text in HTML. Code, URLs
 * and package names can still be copied. The result has no unclosed markup, so it can be joined to other text.
 */
export function sanitize(text: string): string {
  return splitAtFences(text.replaceAll("\0", "").replace(/\r\n?/g, "\n"))
    .map(({ text: part, fence }) =>
      fence ? alignFence(part, fence) : part.split("\n\n").map(sanitizeProse).join("\n\n"),
    )
    .join("\n")
    .replace(/<!--(?=\s*hydraflow)/gi, breakComment);
}

/** Breaks mentions in a chat message, in code too, since each service formats code differently. */
export function sanitizeForChat(text: string): string {
  const names = anyOf(/@(?!everyone|here|channel|all)[\w.-]+\/\w/u, MENTION_SIGN);
  return text.replace(names, (found) => (found.includes("/") ? found : found + ZERO_WIDTH_SPACE));
}

function sanitizeProse(paragraph: string): string {
  const inTable = TABLE_RULE.test(paragraph);
  let [result, end] = ["", 0];
  for (const { 0: found, index, groups } of paragraph.matchAll(FINDER)) {
    const change = RULES.find((_, rule) => groups?.[`rule${rule}`] !== undefined)?.[1];
    result += paragraph.slice(end, index) + change?.(found, inTable);
    end = index + found.length;
  }
  return result + paragraph.slice(end);
}

function breakComment(opening: string): string {
  return opening.replace("<", `<${ZERO_WIDTH_SPACE}`);
}

/** An `@` is left alone if the character before it matches `exceptAfter`. */
function breakMentions(text: string, exceptAfter?: RegExp): string {
  return text.replace(anyOf(MENTION_SIGN), (sign: string, at: number) =>
    exceptAfter?.test(text.charAt(at - 1)) ? sign : sign + ZERO_WIDTH_SPACE,
  );
}

/** Percent-encodes markup, since a backslash would become part of the URL. */
function encodeMarkup(address: string): string {
  return address.replace(anyOf(/[`<]/u, OPEN_LINK), (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`);
}
