import { isUtf8 } from "node:buffer";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { UserError } from "../domain/errors.ts";
import { type Focus, type InstructionFile, instructionsIn } from "../domain/instructions.ts";
import { entriesOf, GITLINK } from "../git/history.ts";
import type { Mirror } from "../git/mirror.ts";

const SYMBOLIC_LINK = "120000";
const MAX_BYTES = { file: 4_000_000, read: 32_000_000 };

/**
 * Git is asked for the sizes of the files that are to be read, and of no others, since a partial clone would fetch each.
 * The mirror remembers the answers, so later runs on the same base seldom start a process.
 */
export async function readInstructions(mirror: Mirror, commit: string, focus: Focus): Promise<InstructionFile[]> {
  const files = [...(await entriesOf(mirror, commit))]
    .filter(([, { mode }]) => mode !== GITLINK)
    .map(([path, { mode, id }]) => ({ path, id, isLink: mode === SYMBOLIC_LINK }));
  return instructionsIn({ commit, files, read: (ids) => readTexts(mirror, ids) }, focus);
}

async function readTexts(mirror: Mirror, ids: readonly string[]): Promise<Map<string, string>> {
  const sizes = await catFile(mirror, "--batch-check", [...new Set(ids)]);
  const blobs: { id: string; header: string; size: number }[] = [];
  let room = MAX_BYTES.read;
  for (const [header, id = "", bytes] of sizes.matchAll(/(\w+) blob (\d+)\n/g)) {
    const size = Number(bytes);
    if (size > Math.min(MAX_BYTES.file, room)) continue;
    blobs.push({ id, header, size });
    room -= size;
  }

  const wanted = blobs.map(({ id }) => id);
  const contents = await catFile(mirror, "--batch", wanted);
  const texts = new Map<string, string>();
  let position = 0;
  // Git prints each header again, then the content and a newline.
  for (const { id, header, size } of blobs) {
    position += header.length;
    texts.set(id, decode(Buffer.from(contents.slice(position, position + size), "latin1")));
    position += size + 1;
  }
  return texts;
}

async function catFile(mirror: Mirror, mode: "--batch" | "--batch-check", ids: readonly string[]): Promise<string> {
  if (ids.length === 0) return "";
  return mirror.query(["cat-file", mode], { input: `${ids.join("\n")}\n`, raw: true }, (output) => {
    // Git counts this as success, and a run must not go ahead without its rules.
    if (mode === "--batch-check" && output.includes(" missing\n"))
      throw new UserError(`Git could not read the repository's instructions from the mirror ${mirror.path}.`);
    return output;
  });
}

/** A byte-order mark overrides the encoding, and is dropped. */
function decode(bytes: Buffer): string {
  return legacyHookDecode(bytes, isUtf8(bytes) ? "utf-8" : "windows-1252");
}
