import { createCipheriv, createDecipheriv, randomBytes, scryptSync } from "node:crypto";
import { gunzipSync, gzipSync } from "node:zlib";

// The stored form: HEADER, a salt, a nonce, the tag, and then the gzipped bytes under AES-256-GCM.

const HEADER = Buffer.from("hydraflow-state-1\n");
const CIPHER = "aes-256-gcm";
const SALT_END = HEADER.length + 16;
const NONCE_END = SALT_END + 12;
const TAG_END = NONCE_END + 16;

export function encrypt(plain: Buffer, password: string): Buffer {
  const [salt, nonce] = [randomBytes(16), randomBytes(12)];
  const cipher = createCipheriv(CIPHER, scryptSync(password, salt, 32), nonce);
  const encrypted = [cipher.update(gzipSync(plain)), cipher.final()];
  return Buffer.concat([HEADER, salt, nonce, cipher.getAuthTag(), ...encrypted]);
}

/** Undefined if the password is another, or any byte has changed. */
export function decrypt(stored: Buffer, password: string): Buffer | undefined {
  if (stored.length < TAG_END || !stored.subarray(0, HEADER.length).equals(HEADER)) return undefined;
  const key = scryptSync(password, stored.subarray(HEADER.length, SALT_END), 32);
  const decipher = createDecipheriv(CIPHER, key, stored.subarray(SALT_END, NONCE_END));
  decipher.setAuthTag(stored.subarray(NONCE_END, TAG_END));
  try {
    return gunzipSync(Buffer.concat([decipher.update(stored.subarray(TAG_END)), decipher.final()]));
  } catch {
    return undefined;
  }
}
