import type { Comment } from "../issue.ts";
import { cutMarkdown } from "./markdown.ts";

/** GitHub's limit, which we apply to every forge. */
const MAX_LENGTH = 65_536;
const SHORTENED = "\n\n*(Shortened to fit. `hydraflow explain` and `hydraflow logs` have the rest.)*";
const MARKER = /^<!-- hydraflow:([\w-]+) ([\w.-]+) -->/;
const CHECKPOINT = /<!-- hydraflow-checkpoint:([\w+/=]+) -->\s*$/;

export function fitToForge(text: string, spare = 0): string {
  const limit = MAX_LENGTH - spare;
  return text.length <= limit ? text : cutMarkdown(text, limit - SHORTENED.length) + SHORTENED;
}

/**
 * Adds the hidden marker of the pipeline's comments. It comes first, so that the text cannot be read as a directive.
 */
export function withMarker(key: string, installation: string, text: string, checkpoint?: string): string {
  const end = checkpoint === undefined ? "" : `\n\n<!-- hydraflow-checkpoint:${checkpoint} -->`;
  return fitToForge(`<!-- hydraflow:${key} ${installation} -->\n${text}`, end.length) + end;
}

/** The encoded checkpoint that ends a status comment. */
export function checkpointIn(body: string): string | undefined {
  return CHECKPOINT.exec(body)?.[1];
}

export function withoutCheckpoint(body: string): string {
  return body.replace(CHECKPOINT, "").trimEnd();
}

export function withoutMarker(body: string): string {
  return body.replace(MARKER, "").trimStart();
}

export function markerOf(body: string): { key: string; installation: string } | undefined {
  const [, key, installation] = MARKER.exec(body) ?? [];
  return key && installation ? { key, installation } : undefined;
}

/**
 * The comments with a pipeline's marker. Only an author's first with each marker counts: a later one is a reply from a
 * person who shares the pipeline's account and has pasted its comment.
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

/** The comments that no pipeline wrote. */
export function unmarkedComments<T extends Comment>(comments: readonly T[]): T[] {
  const marked = new Set(markedComments(comments));
  return comments.filter((comment) => !marked.has(comment));
}

/** The comments that this account's pipeline wrote, by key. */
export function ownComments(comments: readonly Comment[], self: string): ReadonlyMap<string | undefined, Comment> {
  const own = markedComments(comments).filter((comment) => comment.author === self);
  return new Map(own.map((comment) => [markerOf(comment.body)?.key, comment]));
}
