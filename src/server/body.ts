import { HTTPException } from "hono/http-exception";
import { z } from "zod";
import { MAX_ATTACHMENT_BYTES, MAX_ATTACHMENTS } from "../domain/attachments.ts";
import { UsageError } from "../domain/errors.ts";
import type { NewAttachment } from "../domain/issue.ts";

/** A body is buffered before it can be verified. Polling catches whatever a larger webhook was about. */
const MAX_BODY_BYTES = 5 * 1024 * 1024;
const MAX_FORM_BYTES = MAX_BODY_BYTES + MAX_ATTACHMENTS * MAX_ATTACHMENT_BYTES;

const formSchema = z.strictObject({
  json: z.tuple([z.string()], "give the request's JSON once, as a field of this name"),
  file: z.array(z.file()).max(MAX_ATTACHMENTS, `the limit is ${MAX_ATTACHMENTS} files`).default([]),
});

/** Hono's `bodyLimit` rebuilds a chunked request, which needs the global `Request` to have been replaced. */
export async function readCapped({ body }: Request, limit = MAX_BODY_BYTES): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body?.values({ preventCancel: true }) ?? []) {
    size += chunk.length;
    if (size > limit)
      throw new HTTPException(413, { message: `The body is larger than ${Math.floor(limit / 1e6)} MB.` });
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** The body is JSON, or a multipart form with that JSON in the field `json` and each attachment as a `file`. */
export async function readWithFiles<T>(
  request: Request,
  schema: z.ZodType<T>,
): Promise<T & { attachments: NewAttachment[] }> {
  const type = request.headers.get("Content-Type") ?? "";
  if (!/^multipart\/form-data/i.test(type))
    return { ...check(schema, parseJson(await readCapped(request))), attachments: [] };
  const {
    json: [json],
    file: files,
  } = check(formSchema, await parseForm(await readCapped(request, MAX_FORM_BYTES), type));
  const attachments = files.map(async (file) => ({ name: file.name, bytes: new Uint8Array(await file.arrayBuffer()) }));
  return { ...check(schema, parseJson(Buffer.from(json))), attachments: await Promise.all(attachments) };
}

function check<T>(schema: z.ZodType<T>, value: unknown): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const problems = result.error.issues
    .slice(0, 3)
    .map(({ path, message }) => `${path.join(".") || "body"}: ${message}`);
  throw new UsageError(problems.join("; "));
}

function parseJson(bytes: Uint8Array): unknown {
  try {
    return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  } catch {
    throw new UsageError("The body must be JSON, in UTF-8.");
  }
}

async function parseForm(bytes: Uint8Array, type: string): Promise<unknown> {
  try {
    const form = await new Response(bytes, { headers: { "Content-Type": type } }).formData();
    return Object.fromEntries([...new Set(form.keys())].map((name) => [name, form.getAll(name)]));
  } catch {
    throw new UsageError("The body is not the multipart form that its Content-Type says.");
  }
}
