import type { Comment } from "../issue.ts";
import { cutMarkdown } from "./markdown.ts";

/** GitHub's limit, which the other forges are held to as well. */
const MAX_LENGTH = 65_536;
const SHORTENED = "\n\n*(Shortened to fit. `hydraflow explain` and `hydraflow logs` have the rest.)*";
const MARKER = /^<!-- hydraflow:([\w-]+) ([\w.-]+) -->/;

export function fitToForge(text: string, spare = 0): string {
  const limit = MAX_LENGTH - spare;
  return text.length <= limit ? text : cutMarkdown(text, limit - SHORTENED.length) + SHORTENED;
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
