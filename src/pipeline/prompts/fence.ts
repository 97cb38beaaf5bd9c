import { createHash } from "node:crypto";
import { cut } from "../../domain/text/format.ts";

/**
 * The one way for outside text to enter a prompt. The tag carries a digest of the text, so the text cannot hold
 * its own closing tag and needs no escaping. `verbatim` is for text that nobody reads as Markdown, such as a diff
 * or a command's output, where an HTML comment is in plain sight. A list becomes bullets.
 */
export function fence(text: string | readonly string[], form: "markdown" | "verbatim" = "markdown"): string {
  const visible = (part: string): string => (form === "markdown" ? withoutHiddenComments(part) : part);
  const content = typeof text === "string" ? visible(text) : text.map((item) => `- ${visible(item)}`).join("\n");
  const tag = `data-${createHash("sha256").update(content).digest("hex").slice(0, 16)}`;
  return `<${tag}>\n${content}\n</${tag}>`;
}

/** The visible start of some Markdown, which says what was cut. */
export function excerpt(markdown: string, limit: number): string {
  const text = withoutHiddenComments(markdown);
  return text.length <= limit ? text : `${cut(text, limit)}\n[${text.length - limit} more characters left out]`;
}

/** A comment is invisible on the forge, so the person who vouched for the text never saw it. */
function withoutHiddenComments(text: string): string {
  if (!text.includes("<!--")) return text;
  const spanEnds = codeSpanEnds(text);
  const lastCloser = text.lastIndexOf("-->");
  // After a list item an indent may only continue the item, so it is no longer taken for code.
  const firstItem = text.search(/^ {0,3}(?:[-*+]|\d{1,9}[.)])\s/m);
  const token =
    /(?<![^\n]) {0,3}(?<block>`{3,}(?![^`\n]*`)|~{3,})|(?<![^\n])(?<indented>(?<=^|\n\r?\n)(?: {4}|\t))|\\[\\`<]|`+|(?<comment><!--)/g;

  let kept = "";
  let from = 0;
  for (let match = token.exec(text); match; match = token.exec(text)) {
    const { block, indented, comment } = match.groups ?? {};
    if (block) {
      token.lastIndex = blockEnd(text, token.lastIndex, block);
    } else if (indented) {
      if (firstItem < 0 || match.index < firstItem) token.lastIndex = endOf(/\n(?! {4}|\t)/g, text, match.index);
    } else if (comment) {
      const closed = lastCloser >= match.index + 2;
      // Left open, it hides the rest only where it starts a line.
      if (!closed && !/(?:^|\n) {0,3}$/.test(text.slice(Math.max(0, match.index - 4), match.index))) continue;
      kept += text.slice(from, match.index);
      from = endOf(/-->/g, text, match.index + 2);
      token.lastIndex = from;
    } else {
      token.lastIndex = spanEnds.get(match.index) ?? token.lastIndex;
    }
  }
  return kept + text.slice(from);
}

function endOf(pattern: RegExp, text: string, start: number): number {
  pattern.lastIndex = start;
  return pattern.test(text) ? pattern.lastIndex : text.length;
}

function blockEnd(text: string, start: number, opener: string): number {
  return endOf(new RegExp(`\\n {0,3}${opener[0]}{${opener.length},}[ \\t\\r]*(?![^\\n])`, "g"), text, start);
}

/** For each run of backticks, the end of the next run of that length in its paragraph. One pass keeps it linear. */
function codeSpanEnds(text: string): Map<number, number> {
  const ends = new Map<number, number>();
  const latest = new Map<number, number>();
  for (const { 0: run, index } of text.matchAll(/`+|\n(?=[ \t\r]*\n| {0,3}(?:<!--|```|~~~|[-*+#]+ ))/g)) {
    if (run === "\n") {
      latest.clear();
      continue;
    }
    const opener = latest.get(run.length);
    if (opener !== undefined) ends.set(opener, index + run.length);
    latest.set(run.length, index);
  }
  return ends;
}
