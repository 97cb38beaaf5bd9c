import type { Kysely } from "kysely";
import { type IssueText, MAX_ATTACHMENT_BYTES, TOO_LARGE } from "../../domain/attachments.ts";
import { UserError } from "../../domain/errors.ts";
import type { IssueRef, NewAttachment } from "../../domain/issue.ts";
import type { ListedAttachment } from "../../ports/forge.ts";
import { decodeText, type Tables } from "../../store/tables.ts";

/** Stands for the issue's body where a comment's id would. */
const BODY = 0;

/** Of a file past the limit only the name and size are kept, so that people and agents can be told of it. */
export async function storeAttachments(
  db: Kysely<Tables>,
  { repo, number, comment = BODY }: IssueRef & { comment?: number },
  files: readonly NewAttachment[] = [],
): Promise<void> {
  for (const [position, file] of files.entries()) {
    const size = file.unloadedSize ?? file.bytes.length;
    const bytes = size > MAX_ATTACHMENT_BYTES ? null : Buffer.from(file.bytes);
    await db
      .insertInto("local_attachments")
      .values({ repo, number, comment, position, name: JSON.stringify(file.name), size, bytes })
      .execute();
  }
}

export async function listAttachments(
  db: Kysely<Tables>,
  { repo, number }: IssueRef,
  texts: readonly IssueText[],
): Promise<ListedAttachment[]> {
  const files = db.selectFrom("local_attachments").where((eb) => eb.and({ repo, number }));
  const rows = await files.select(["comment", "position", "name", "size"]).orderBy("position").execute();

  async function read(key: { comment: number; position: number }): Promise<Uint8Array> {
    const { bytes } = await files
      .select("bytes")
      .where((eb) => eb.and(key))
      .executeTakeFirstOrThrow();
    if (bytes === null) throw new UserError(TOO_LARGE);
    return new Uint8Array(bytes);
  }

  return [...new Set(texts.map(({ comment }) => comment))].flatMap((comment) =>
    rows
      .filter((row) => row.comment === (comment ?? BODY))
      .map((row) => ({
        name: decodeText(row.name),
        comment,
        size: row.size,
        read: () => read({ comment: row.comment, position: row.position }),
      })),
  );
}
