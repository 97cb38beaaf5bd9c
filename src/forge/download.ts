import { DOWNLOAD_MS, MAX_ATTACHMENT_BYTES, TOO_LARGE } from "../domain/attachments.ts";
import { UserError } from "../domain/errors.ts";
import { NoAnswer, TimedOut } from "../http/errors.ts";
import { SECOND, withRetries } from "../http/retry.ts";
import { type HttpRequest, type Reply, send } from "../http/send.ts";
import type { RemoteOptions } from "./options.ts";

/** An issue goes on without a file, which is better than a long wait for it. */
const LONGEST_WAIT_MS = 10 * SECOND;

interface Source {
  /** It may be signed, so it is in no message or log. */
  url: string;
  /** A redirect to another host is followed without it. */
  authorization?: string;
  /** What to say if the forge will not give the file. */
  whyRefused: string;
  signal?: AbortSignal;
}

/** Throws a `UserError` that says why the file cannot be had. */
export async function download(
  options: RemoteOptions,
  { url, authorization, whyRefused, signal }: Source,
): Promise<Uint8Array> {
  const request: HttpRequest = {
    ...{ method: "GET", url, name: "an attachment", headers: authorization ? { authorization } : {} },
    ...{ followRedirects: true, maxBytes: MAX_ATTACHMENT_BYTES, timeoutMs: DOWNLOAD_MS },
  };
  signal?.throwIfAborted();
  const ending = AbortSignal.any(signal ? [options.signal, signal] : [options.signal]);
  const context = { ...options, signal: ending, longestWaitMs: LONGEST_WAIT_MS };
  // Only `NoAnswer` is retried, and what hung once would most likely hang again.
  const attempt = (): Promise<Reply> =>
    send(context, request).catch((error: unknown) => {
      throw error instanceof TimedOut ? new UserError(`The download ${error.message}.`) : error;
    });
  const { status, headers, bytes } = await withRetries(context, true, attempt).catch((error: unknown) => {
    throw error instanceof NoAnswer ? new UserError(`The download got no answer (${error.message}).`) : error;
  });
  if ([401, 403, 404].includes(status)) throw new UserError(`The download was refused (${status}). ${whyRefused}`);
  if (status !== 200) throw new UserError(`The download was answered with the status ${status}.`);
  // An attached web page comes with its file name, which a login page lacks.
  if (/html/i.test(headers.get("content-type") ?? "") && !headers.has("content-disposition")) {
    throw new UserError(`A web page, such as a login page, came in its place. ${whyRefused}`);
  }
  if (!bytes) throw new UserError(TOO_LARGE);
  return bytes;
}
