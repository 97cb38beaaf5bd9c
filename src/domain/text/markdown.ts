import { cut } from "./format.ts";

/** A code span on one line. A longer run of backticks than this is not read the same way by every forge. */
export const CODE_SPAN = /(?<!`)(?<ticks>`{1,20})(?!`)[^\n]*?(?<!`)\k<ticks>(?!`)/u;

/** Backslash-escaped markup. Match it before the markup itself. */
export const ESCAPED = /\\(?:`+|[\\<[\]])/u;

const OPENING_FENCE = /^( *)(`{3,200}(?=[^`]*$)|~{3,200}(?!~))/;

interface Part {
  text: string;
  /** Set for a fenced block: the line that closes it. */
  fence?: string;
}

/** Finds every match of any of the patterns. Where two start at one place, the earlier pattern wins. */
export function anyOf(...patterns: readonly RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join("|"), "giu");
}

/** Splits text into fenced blocks and the prose between them. From a fence that is never closed, all is prose. */
export function splitAtFences(text: string): Part[] {
  const lines = text.split("\n");
  const parts: Part[] = [];
  let start = 0;
  for (let index = 0; index < lines.length; index++) {
    const [, indent = "", run] = OPENING_FENCE.exec(lines[index] ?? "") ?? [];
    if (!run) continue;
    const closing = new RegExp(`^\\s*${run}+\\s*$`);
    let end = index + 1;
    while (end < lines.length && !closing.test(lines[end] ?? "")) end++;
    if (end === lines.length) break;
    if (index > start) parts.push({ text: lines.slice(start, index).join("\n") });
    parts.push({ text: lines.slice(index, end + 1).join("\n"), fence: indent + run });
    index = end;
    start = end + 1;
  }
  return start < lines.length ? [...parts, { text: lines.slice(start).join("\n") }] : parts;
}

/** The text with each stretch of prose changed, and its fenced blocks as they are. */
export function mapProse(text: string, change: (prose: string) => string): string {
  return splitAtFences(text)
    .map(({ text: part, fence }) => (fence ? part : change(part)))
    .join("\n");
}

/** Lays out a fenced block so that it is code to its last line, whatever list or paragraph comes before it. */
export function alignFence(block: string, fence: string): string {
  const indent = " ".repeat(fence.search(/\S/));
  const lines = block.split("\n").slice(0, -1);
  // A line with less indent would end a list item, and the block with it.
  if (lines.some((line) => line !== "" && !line.startsWith(indent))) {
    return [...lines.map((line) => (line.startsWith(indent) ? line.slice(indent.length) : line)), fence.trim()].join(
      "\n",
    );
  }
  // With four spaces, it would continue a paragraph above it.
  return [...(indent.length >= 4 ? [""] : []), ...lines, fence].join("\n");
}

/** Truncates to `limit` characters without leaving code unclosed, which the forge would then parse as prose. */
export function cutMarkdown(markdown: string, limit: number): string {
  let start = 0;
  for (const { text, fence } of splitAtFences(markdown)) {
    const room = limit - start;
    if (text.length > room) {
      return markdown.slice(0, start) + (fence ? cutBlock(text, fence, room) : cutProse(text, room));
    }
    start += text.length + 1;
    if (start > limit) return markdown.slice(0, start - 1);
  }
  return markdown;
}

function cutBlock(block: string, fence: string, limit: number): string {
  // The last line may be cut down to something that closes the block early.
  const kept = cut(block, Math.max(limit - fence.length - 1, 0)).replace(/\n[^\S\n]*[`~]+[^\S\n]*$/, "");
  return kept.includes("\n") ? `${kept}\n${fence}` : "";
}

function cutProse(prose: string, limit: number): string {
  // Half a word can mean something else, as `#12` does in `#12ab`.
  const kept = cut(prose, limit).replace(/(?<=\s)\S{1,200}$/, "");
  const tokens = [...prose.matchAll(anyOf(ESCAPED, CODE_SPAN))];
  const split = tokens.find(({ 0: token, index }) => index < kept.length && index + token.length > kept.length);
  return kept.slice(0, split?.index);
}
