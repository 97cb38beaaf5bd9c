import { MAX_ATTACHMENT_BYTES } from "./attachments.ts";
import { codeSpan } from "./text/format.ts";

// How attachments are shown to people, in the terminal, the dashboard and comments.

export interface AttachedFile {
  name: string;
  /** In bytes. Null where the forge does not tell. */
  size: number | null;
}

export const SIZE_LIMIT = sizeText(MAX_ATTACHMENT_BYTES);

/** SVG is not among them, since it can hold scripts. */
const IMAGE_TYPES = new Map([
  ["png", "image/png"],
  ["jpg", "image/jpeg"],
  ["jpeg", "image/jpeg"],
  ["gif", "image/gif"],
  ["webp", "image/webp"],
]);

export function imageTypeByName(name: string): string | undefined {
  return IMAGE_TYPES.get(/\.(\w+)$/.exec(name)?.[1]?.toLowerCase() ?? "");
}

export function isTooLarge({ size }: AttachedFile): boolean {
  return size !== null && size > MAX_ATTACHMENT_BYTES;
}

/** Rounded up, so that a file just past a limit does not read as being at it. */
export function sizeText(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes <= 999_000 ? `${Math.ceil(bytes / 1000)} kB` : `${Math.ceil(bytes / 100_000) / 10} MB`;
}

/** A comment with no words would answer no request, so one that is only files names them. */
export function commentText(text: string, files: readonly { name: string }[]): string {
  if (text.trim() !== "" || files.length === 0) return text;
  return `Attached: ${files.map(({ name }) => codeSpan(name)).join(", ")}`;
}
