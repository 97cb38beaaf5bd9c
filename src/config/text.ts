import { isUtf8 } from "node:buffer";
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { messageOf, UsageError } from "../domain/errors.ts";

export const MEGABYTE = 1_048_576;

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: "there is no such file. Check the path.",
  ENOTDIR: "there is no such file. Check the path.",
  EISDIR: "it is a folder. Name a file.",
  EACCES: "permission is denied. Make the file readable.",
};

/** Reads a text file however it was saved. `name` is what errors call it. */
export async function readTextFile(path: string, name: string, limit: number): Promise<string> {
  try {
    if ((await stat(path)).size > limit) throw tooLarge(name, limit);
    return await readTextStream(createReadStream(path), name, limit);
  } catch (error) {
    if (error instanceof UsageError) throw error;
    const code = error instanceof Error && "code" in error ? String(error.code) : "";
    throw new UsageError(`Cannot read ${name}: ${CAUSES[code] ?? messageOf(error)}`);
  }
}

/** Stops at the limit, since a pipe or a device has no size to ask for and may have no end. */
export async function readTextStream(stream: NodeJS.ReadableStream, name: string, limit: number): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    const bytes = typeof chunk === "string" ? Buffer.from(chunk) : chunk;
    size += bytes.length;
    if (size > limit) throw tooLarge(name, limit);
    chunks.push(bytes);
  }
  return decode(Buffer.concat(chunks), name);
}

function tooLarge(name: string, limit: number): UsageError {
  const size = `${limit / MEGABYTE} MB (${limit.toLocaleString("en-US")} bytes)`;
  return new UsageError(`${name} is too large: the limit is ${size}. Shorten or split it.`);
}

function decode(bytes: Buffer, name: string): string {
  const encoding = encodingOf(bytes);
  if (encoding === undefined) {
    throw new UsageError(`${name} is not text, or mixes encodings. Save it as plain text in UTF-8.`);
  }
  try {
    const decoder = new TextDecoder(encoding, { fatal: true });
    // Streaming avoids a shortcut in Node 20 and 22 that reads Windows-1252 as Latin-1.
    return decoder.decode(bytes, { stream: true }) + decoder.decode();
  } catch {
    throw new UsageError(`${name} looks like ${encoding.toUpperCase()} but is damaged. Save it again as UTF-8.`);
  }
}

function encodingOf(bytes: Buffer): string | undefined {
  const mark = bytes.toString("hex", 0, 4);
  if (mark === "fffe0000" || mark === "0000feff") return undefined;
  if (mark.startsWith("fffe")) return "utf-16le";
  if (mark.startsWith("feff")) return "utf-16be";
  if (mark.startsWith("efbbbf")) return "utf-8";

  const utf8 = isUtf8(bytes);
  if (bytes.includes(0)) return unmarkedUtf16(bytes, utf8) ?? (utf8 ? "utf-8" : undefined);
  if (utf8) return "utf-8";
  // Partly valid UTF-8 would come out garbled as Windows-1252.
  return /[^\p{ASCII}\uFFFD]/u.test(bytes.toString("utf8")) ? undefined : "windows-1252";
}

/** In most scripts, UTF-16 has a tiny byte at every other position. UTF-8 that holds NULs has no such rhythm. */
function unmarkedUtf16(bytes: Buffer, validAsUtf8: boolean): string | undefined {
  if (bytes.length % 2 !== 0 || bytes.length < 4) return undefined;
  const sample = bytes.subarray(0, 8192);
  const share = (parity: number): number =>
    sample.filter((byte, index) => index % 2 === parity && byte < 9).length / (sample.length / 2);
  const [even, odd] = [share(0), share(1)];
  const [least, most] = [Math.min(even, odd), Math.max(even, odd)];
  if (most <= (validAsUtf8 ? 0.6 : 0.1) || least > most / 4) return undefined;
  return odd > even ? "utf-16le" : "utf-16be";
}
