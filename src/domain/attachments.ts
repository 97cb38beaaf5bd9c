/** How many of an issue's files agents get, and how large each may be. */
export const MAX_ATTACHMENTS = 10;
export const MAX_ATTACHMENT_BYTES = 10_000_000;
/** What `read` says of a larger file. */
export const TOO_LARGE = `It is larger than the limit of ${MAX_ATTACHMENT_BYTES / 1e6} MB.`;
/** How long a run waits for all of its files together. */
export const DOWNLOAD_MS = 120_000;

/** The body of an issue, or with `comment` one of its comments, in the copy that prompts use. */
export interface IssueText {
  comment?: number;
  body: string;
}

/** A file that is attached to such a text, or that the text links on the forge's own hosts. */
export interface Attachment {
  /** As a person gave it, so it is no safe file name. */
  name: string;
  /** The comment that it belongs to. */
  comment?: number;
  /** When it was attached, if that may be later than the text was written. */
  at?: number;
  /** Downloads it, and stops past `MAX_ATTACHMENT_BYTES`. Throws a `UserError` with the reason if it cannot be had. */
  read(signal?: AbortSignal): Promise<Uint8Array>;
}
