import type { Context } from "hono";
import { imageTypeByName } from "../domain/attached-files.ts";

/**
 * Anyone may have written the file, so it must never run as a page or a script of ours. It is sent as a bitmap or as a
 * download, and the `nosniff` on every response keeps a browser from taking it for anything else.
 */
export function download(context: Context, name: string, bytes: Uint8Array): Response {
  const imageType = imageTypeByName(name);
  const escapedName = Buffer.from(name).toString("hex").replace(/../g, "%$&");
  return context.body(new Uint8Array(bytes), 200, {
    "Content-Type": imageType ?? "application/octet-stream",
    "Content-Disposition": `${imageType ? "inline" : "attachment"}; filename*=UTF-8''${escapedName}`,
  });
}
