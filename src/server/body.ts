import { HTTPException } from "hono/http-exception";
import type { z } from "zod";
import { UsageError } from "../domain/errors.ts";

/** A body is buffered before it can be verified. Polling catches whatever a larger webhook was about. */
const MAX_BODY_BYTES = 5 * 1024 * 1024;

/** Hono's `bodyLimit` rebuilds a chunked request, which needs the global `Request` to have been replaced. */
export async function readCapped({ body }: Request): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body?.values({ preventCancel: true }) ?? []) {
    size += chunk.length;
    if (size > MAX_BODY_BYTES) throw new HTTPException(413, { message: "The body is larger than 5 MB." });
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export async function readJson<T>(request: Request, schema: z.ZodType<T>): Promise<T> {
  const result = schema.safeParse(parseJson(await readCapped(request)));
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
