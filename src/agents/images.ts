import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import { imageDimensionsFromData } from "image-dimensions";
import type { AgentRequest } from "../ports/agent.ts";
import type { Image } from "./adapter.ts";

/** The tightest of the providers' limits: 5 MB for an image and 20 MB for a request, both in Base64, and 8000 pixels. */
const MAX_BYTES = 3_750_000;
const MAX_TOTAL_BYTES = 12_000_000;
const MAX_SIDE = 8000;

/** The formats that models take, each with a test that the file was not cut short. */
const IS_WHOLE: Readonly<Record<string, (bytes: Buffer) => boolean>> = {
  png: (bytes) => bytes.includes("IEND"),
  // The first scan may be a thumbnail's.
  jpeg: (bytes) => bytes.includes("ffd9", bytes.lastIndexOf("ffda", undefined, "hex"), "hex"),
  gif: (bytes) => bytes.includes("003b", -16, "hex"),
  webp: (bytes) => bytes.readUInt32LE(4) + 8 <= bytes.length,
};

/** The name only decides whether a file that is not shown deserves a note. */
const IMAGE_NAME = /\.(png|jpe?g|gif|webp|svg|hei[cf]|avif|bmp|tiff?)$/i;

/** The attachments to show as images. One that a provider would refuse stays a file, since it would fail every run. */
export async function imagesOf(request: Pick<AgentRequest, "attachments" | "onTranscript">): Promise<Image[]> {
  const images: Image[] = [];
  let room = MAX_TOTAL_BYTES;
  for (const { path } of request.attachments ?? []) {
    const bytes = await readFile(path);
    const header = imageDimensionsFromData(bytes);
    if (!header && !IMAGE_NAME.test(path)) continue;
    const flaw = flawOf(bytes, header, room);
    if (header && flaw === undefined) {
      images.push({ path, mediaType: `image/${header.type}`, base64: bytes.toString("base64") });
      room -= bytes.length;
    } else {
      request.onTranscript({ kind: "note", text: `${basename(path)} is given only as a file, since ${flaw}.` });
    }
  }
  return images;
}

function flawOf(bytes: Buffer, header: ReturnType<typeof imageDimensionsFromData>, room: number): string | undefined {
  const isWhole = header && IS_WHOLE[header.type];
  if (!isWhole) return "it is not a PNG, JPEG, GIF or WebP image";
  if (header.width === 0 || header.height === 0 || !isWhole(bytes)) return "it is damaged";
  if (Math.max(header.width, header.height) > MAX_SIDE) return `a side has over ${MAX_SIDE} pixels`;
  if (bytes.length > MAX_BYTES) return `it is over ${MAX_BYTES / 1e6} MB`;
  if (bytes.length > room) return `the images together would be over ${MAX_TOTAL_BYTES / 1e6} MB`;
  return undefined;
}
