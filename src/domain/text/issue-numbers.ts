import { withoutComments } from "../people/comment-text.ts";
import { anyOf, CODE_SPAN, ESCAPED, mapProse, splitAtFences } from "./markdown.ts";

// Which issues a text names. `repo` is the `owner/name` of the text's own repository, on a remote forge.

const NUMBER = "[1-9]\\d{0,8}(?![\\p{L}\\p{N}_])";
/** A link's text may be another repository's number, so only its target counts. */
const LINK =
  /\[[^[\]\n]{0,300}\]\((?<markdown>[^\s()]{1,500})|<a\s[^<>]{0,200}?href="(?<html>[^"]{1,500})"[^<>]{0,200}>[^<]{0,300}/u;
const ADDRESS = new RegExp(`/([\\w.-]+/[\\w.-]+)/(?:issues|pulls?)/(${NUMBER})`, "u");
const FINDER = anyOf(
  ESCAPED,
  CODE_SPAN,
  LINK,
  /(?<bare>https?:\/\/\S+)/u,
  new RegExp(
    `(?<![\\w&#])(?:(?<![./-])(?:(?<owner>[\\w.-]{1,100}/[\\w.-]{1,100})|PR|issue))?#(?<number>${NUMBER})`,
    "u",
  ),
);

const LIST_MARK = /^\s*(?:[-*+]|\d{1,9}[.)])\s+(?:\[[ x]\]\s+)?/i;
const BLOCKED_BY = /^[\s#*_]*(?:blocked[\s-]+by|depends[\s-]+on)(?![a-z\d])/i;
const ONLY_NUMBERS = /^[\s,.#\d]+$/;

/** The issues and pull requests of this repository that the text refers to, outside code, in order. */
export function referencesIn(text: string, repo?: string): number[] {
  return [...new Set(proseLines(text).flatMap((line) => numbersIn(line, repo)))];
}

/** Those on a line that starts with "Blocked by" or "Depends on" or, where that names none, in the list below it. */
export function blockersIn(body: string, repo?: string): number[] {
  if (!/blocked|depends/i.test(body)) return [];
  const found = new Set<number>();
  let inList = false;
  for (const line of proseLines(body).filter((each) => each.trim() !== "")) {
    const text = line.replace(LIST_MARK, "");
    const leads = BLOCKED_BY.test(text);
    const isItem: boolean = inList && (text !== line || ONLY_NUMBERS.test(line));
    for (const number of leads || isItem ? numbersIn(text, repo) : []) found.add(number);
    inList = leads ? /^[\s:*_]*$|^[^#]*:[\s*_]*$/.test(text.replace(BLOCKED_BY, "")) : isItem;
  }
  return [...found];
}

/** Rewords such lines in an agent's text, where a number is most likely its own count, and no issue's. */
export function withoutBlockers(text: string): string {
  const reword = (line: string): string =>
    BLOCKED_BY.test(line.replace(LIST_MARK, ""))
      ? line.replace(/blocked[\s-]+by|depends[\s-]+on/i, "Comes after")
      : line;
  return mapProse(text, (prose) => prose.split("\n").map(reword).join("\n"));
}

function proseLines(text: string): string[] {
  return splitAtFences(withoutComments(text.replace(/\r\n?/g, "\n"))).flatMap((part) =>
    part.fence ? [] : part.text.split("\n"),
  );
}

function numbersIn(line: string, repo: string | undefined): number[] {
  return [...line.matchAll(FINDER)].flatMap(({ groups = {} }) => {
    const address = ADDRESS.exec(groups.markdown ?? groups.html ?? groups.bare ?? "");
    const [owner, number] = address ? address.slice(1) : [groups.owner, groups.number];
    return number && (owner === undefined || owner.toLowerCase() === repo?.toLowerCase()) ? Number(number) : [];
  });
}
