import { createHmac, timingSafeEqual } from "node:crypto";

/** Whether `hexDigest` is the body's HMAC-SHA256. An empty secret signs nothing, since anyone could use it. */
export function isSigned(body: Uint8Array, secret: string, hexDigest: string | undefined): boolean {
  if (secret === "" || hexDigest === undefined || !/^[0-9a-f]{64}$/i.test(hexDigest)) return false;
  return timingSafeEqual(createHmac("sha256", secret).update(body).digest(), Buffer.from(hexDigest, "hex"));
}
