import { isTooLarge, SIZE_LIMIT, sizeText } from "../../src/domain/attached-files.ts";
import { MAX_ATTACHMENTS } from "../../src/domain/attachments.ts";
import { readDraft, useDraft, writeDraft } from "./drafts.ts";
import { forgetFile, keepFile } from "./file-store.ts";
import { newKey } from "./new-key.ts";
import { orElse } from "./or-else.ts";

// The files that go with a draft. Their list is a draft itself, so it lasts as the text does.

export interface DraftFile {
  id: string;
  draft: string;
  name: string;
  size: number;
}

export const FILES_PREFIX = "files:";

export function useDraftFiles(draft: string): DraftFile[] {
  return parse(useDraft(FILES_PREFIX + draft)[0]);
}

/** Returns why the file is refused, if it is. It is listed at once, so that a quick Send does not go without it. */
export async function addFile(draft: string, file: File): Promise<string | undefined> {
  const { name, size } = file;
  if (isTooLarge(file)) return `${name} was not added: it has ${sizeText(size)}, and the limit is ${SIZE_LIMIT}.`;
  if (listOf(draft).length >= MAX_ATTACHMENTS) return `${name} was not added: the limit is ${MAX_ATTACHMENTS} files.`;
  const added = { id: newKey(), draft, name, size };
  setList(draft, [...listOf(draft), added]);
  try {
    await keepFile(added.id, file);
    return undefined;
  } catch {
    removeFile(added);
    return `${name} was not added: it is a folder, or cannot be read.`;
  }
}

export function removeFile({ id, draft }: DraftFile): void {
  const others = listOf(draft).filter((file) => file.id !== id);
  setList(draft, others);
  forgetFile(id);
}

function listOf(draft: string): DraftFile[] {
  return parse(readDraft(FILES_PREFIX + draft));
}

function setList(draft: string, files: readonly DraftFile[]): void {
  writeDraft(FILES_PREFIX + draft, files.length > 0 ? JSON.stringify(files) : "");
}

function parse(stored: string): DraftFile[] {
  return orElse(() => JSON.parse(stored || "[]"), []);
}
