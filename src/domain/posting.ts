import type { Comment } from "./issue.ts";
import { cut } from "./text.ts";

/** GitHub's limit, which the other forges are held to as well. */
const MAX_LENGTH = 65_536;
const SHORTENED = "\n\n*(Shortened to fit. `hydraflow explain` and `hydraflow logs` have the rest.)*";
const ZERO_WIDTH_SPACE = "\u200b";
const MARKER = /^<!-- hydraflow:([\w-]+) ([\w.-]+) -->/;

/**
 * Makes an agent's text safe to post or to put in a commit message. It reads the same, but it cannot
 * ping anyone, close an issue, or hide text in an HTML comment and so pass for our marker.
 */
export function defuse(text: string): string {
  return text
    .replaceAll("\0", "")
    .replaceAll("<!--", `<${ZERO_WIDTH_SPACE}!--`)
    .replace(/(?<![a-z\d])(@|&#0{0,8}64;|&#x0{0,8}40;|&commat;)(?=[a-z\d])/gi, `$1${ZERO_WIDTH_SPACE}`)
    .replace(
      /\b(c(?=los)|f(?=ix)|r(?=esolv|eopen))(?=[a-z]{2,7}[\s:*_[]{1,20}(?:[\w./-]{0,200}[#!]\d|https?:|gh-\d))/gi,
      `$1${ZERO_WIDTH_SPACE}`,
    );
}

export function fitToForge(text: string, spare = 0): string {
  const limit = MAX_LENGTH - spare;
  return text.length <= limit ? text : cut(text, limit - SHORTENED.length) + SHORTENED;
}

/** One of the pipeline's comments. The marker comes first, so that nothing in the text can pass for a directive. */
export function marked(key: string, installation: string, text: string): string {
  return fitToForge(`<!-- hydraflow:${key} ${installation} -->\n${text}`);
}

export function markerOf(body: string): { key: string; installation: string } | undefined {
  const [, key, installation] = MARKER.exec(body) ?? [];
  return key && installation ? { key, installation } : undefined;
}

/**
 * The comments that a pipeline wrote, or that claim so. Only an author's first with each marker counts, so that a
 * person who shares the pipeline's account and pastes one of its comments into a reply is still heard.
 */
export function markedComments(comments: readonly Comment[]): Comment[] {
  const first = new Map<string, Comment>();
  for (const comment of comments) {
    const marker = markerOf(comment.body);
    const name = `${comment.author} ${marker?.key} ${marker?.installation}`;
    if (marker && !first.has(name)) first.set(name, comment);
  }
  return [...first.values()];
}

/** The comments that this account's pipeline wrote, by key. */
export function ownComments(comments: readonly Comment[], self: string): ReadonlyMap<string | undefined, Comment> {
  const own = markedComments(comments).filter((comment) => comment.author === self);
  return new Map(own.map((comment) => [markerOf(comment.body)?.key, comment]));
}
