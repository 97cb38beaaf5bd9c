import { readAttachment } from "../../config/attachment-input.ts";
import { type AttachedFile, SIZE_LIMIT, sizeText } from "../../domain/attached-files.ts";
import { type IssueText, MAX_ATTACHMENT_BYTES, MAX_ATTACHMENTS } from "../../domain/attachments.ts";
import { UserError } from "../../domain/errors.ts";
import type { Issue, NewAttachment } from "../../domain/issue.ts";
import { codeSpan, oneLine, paragraphs } from "../../domain/text/format.ts";
import { unmarkedComments } from "../../domain/text/posting.ts";
import type { ListedAttachment } from "../../ports/forge.ts";
import type { Project } from "../wiring/project.ts";

/** A server keeps a file for people even if agents do not get it, but an upload is held in memory. */
const MAX_UPLOAD_BYTES = 100_000_000;

export async function loadAttachments({ forge }: Project, paths: readonly string[] = []): Promise<NewAttachment[]> {
  const files: NewAttachment[] = [];
  const limit = forge.server ? MAX_UPLOAD_BYTES : MAX_ATTACHMENT_BYTES;
  for (const path of paths) files.push(await readAttachment(path, limit));
  return files;
}

/** What to give the forge. A server cannot keep a name without its file, so there the text names what was not loaded. */
export function withAttachments(
  { forge }: Project,
  body: string,
  files: readonly NewAttachment[] = [],
): { body: string; attachments: readonly NewAttachment[] } {
  const leftOut = forge.server ? files.filter((file) => file.unloadedSize !== undefined) : [];
  const notes = leftOut.map(({ name }) => `${codeSpan(name)} was too large to attach.`);
  return {
    body: notes.length > 0 ? paragraphs(body, ...notes) : body,
    attachments: files.filter((file) => !leftOut.includes(file)),
  };
}

export function warnOfLimits({ forge, log }: Project, files: readonly NewAttachment[] = []): void {
  for (const { name, bytes, unloadedSize } of files) {
    if ((unloadedSize ?? bytes.length) <= MAX_ATTACHMENT_BYTES) continue;
    const start = `${oneLine(name)} is larger than the limit of ${SIZE_LIMIT}, so agents get only its name.`;
    if (!forge.server) log.warn(`${start} The file is not kept.`);
    else log.warn(unloadedSize ? `${start} Past ${sizeText(MAX_UPLOAD_BYTES)}, it is not uploaded either.` : start);
  }
  if (files.length > MAX_ATTACHMENTS) {
    log.warn(`Agents get at most ${MAX_ATTACHMENTS} of an issue's files, and only the names of the others.`);
  }
}

export interface IssueFiles {
  /** Those of a comment, or with none those of the body. */
  of(comment?: number): AttachedFile[];
  /** Why the forge could not list them. The issue is worth showing all the same. */
  error: string | null;
}

export async function filesOf(project: Project, issue: Issue): Promise<IssueFiles> {
  try {
    const all = await list(project, issue);
    const of = (comment?: number): AttachedFile[] =>
      all.flatMap((file) => (file.comment === comment ? { name: file.name, size: file.size ?? null } : []));
    return { of, error: null };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { of: () => [], error: `The attachments could not be listed. ${error.message}` };
  }
}

/** `index` counts from 0 among the files that `filesOf` gives for that comment or the body. */
export async function findAttachment(
  project: Project,
  issue: Issue,
  { comment, index }: { comment?: number; index: number },
): Promise<ListedAttachment | undefined> {
  return (await list(project, issue)).filter((file) => file.comment === comment)[index];
}

async function list({ forge }: Project, { number, body, comments }: Issue): Promise<readonly ListedAttachment[]> {
  const people = unmarkedComments(comments);
  const texts: IssueText[] = [{ body }, ...people.map(({ id, body }) => ({ comment: id, body }))];
  return await forge.listAttachments(number, texts);
}
