import { createHash } from "node:crypto";

/** A short id for these values. Journals store it, so its form must stay. */
export function digestOf(values: readonly unknown[]): string {
  return createHash("sha256").update(JSON.stringify(values)).digest("hex").slice(0, 16);
}
