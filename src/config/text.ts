import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { messageOf, UsageError } from "../domain/errors.ts";
import { type Decoding, decode } from "./encoding.ts";

export const MEGABYTE = 1_048_576;

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: "there is no such file. Check the path.",
  ENOTDIR: "there is no such file. Check the path.",
  EISDIR: "it is a folder. Name a file.",
  EACCES: "permission is denied. Make the file readable.",
};

/** `name` is what messages call the file, and `limit` is in bytes. */
export async function readTextFile(path: string, name: string, limit: number, decoding: Decoding): Promise<string> {
  try {
    if ((await stat(path)).size > limit) throw tooLarge(name, limit);
    return await readTextStream(createReadStream(path), name, limit, decoding);
  } catch (error) {
    if (error instanceof UsageError) throw error;
    throw unreadable(name, error);
  }
}

export function unreadable(name: string, error: unknown): UsageError {
  const code = error instanceof Error && "code" in error ? String(error.code) : "";
  return new UsageError(`Cannot read ${name}: ${CAUSES[code] ?? messageOf(error)}`);
}

/** Counts bytes as it reads, since a pipe or a device has no known size and may never end. */
export async function readTextStream(
  stream: NodeJS.ReadableStream,
  name: string,
  limit: number,
  decoding: Decoding,
): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    const bytes = typeof chunk === "string" ? Buffer.from(chunk) : chunk;
    size += bytes.length;
    if (size > limit) throw tooLarge(name, limit);
    chunks.push(bytes);
  }
  return decode(Buffer.concat(chunks), name, decoding);
}

function tooLarge(name: string, limit: number): UsageError {
  const size = `${limit / MEGABYTE} MB (${limit.toLocaleString("en-US")} bytes)`;
  return new UsageError(`${name} is too large: the limit is ${size}. Shorten or split it.`);
}
