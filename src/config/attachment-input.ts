import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { basename } from "node:path";
import { buffer } from "node:stream/consumers";
import type { NewAttachment } from "../domain/issue.ts";
import { unreadable } from "./text.ts";

/** A file of more than `limit` bytes is not loaded. */
export async function readAttachment(path: string, limit: number): Promise<NewAttachment> {
  const name = basename(path);
  try {
    const { size } = await stat(path);
    // Even a large file is opened, to learn if it can be. A pipe has no known size, and may never end.
    const bytes = await buffer(createReadStream(path, { end: size > limit ? 0 : limit }));
    const atLeast = Math.max(size, bytes.length);
    return atLeast > limit ? { name, bytes: new Uint8Array(), unloadedSize: atLeast } : { name, bytes };
  } catch (error) {
    throw unreadable(path || '""', error);
  }
}
