import { randomUUID } from "node:crypto";
import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";

export async function readIfPresent(file: string): Promise<string | undefined> {
  try {
    return await readFile(file, "utf8");
  } catch (error) {
    if (error instanceof Error && "code" in error && error.code === "ENOENT") return undefined;
    throw error;
  }
}

/** A crash leaves the old file or the new one. The draft's leading dot keeps git from taking it for a ref. */
export async function writeAtomically(file: string, text: string): Promise<void> {
  const draft = join(dirname(file), `.${randomUUID()}`);
  await mkdir(dirname(file), { recursive: true });
  await writeFile(draft, text);
  await rename(draft, file);
}

/** Deletes a file or folder, if it is there. A symbolic link is not followed. */
export function erase(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true });
}

/** The items of git's `-z` output. */
export function splitNul(output: string): string[] {
  return output.split("\0").slice(0, -1);
}

/** Items as git's `-z` input. */
export function joinNul(items: readonly string[]): string {
  return items.map((item) => `${item}\0`).join("");
}
