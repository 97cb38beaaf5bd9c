import { mkdir, mkdtemp, realpath, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { AttachedFile } from "../ports/agent.ts";
import type { LentFile } from "../ports/workspace.ts";
import { erase } from "./files.ts";

/** Each file has a folder of its own, since two may have one name. */
export async function lendFiles<T>(
  files: readonly LentFile[],
  use: (lent: readonly AttachedFile[]) => Promise<T>,
): Promise<T> {
  if (files.length === 0) return use([]);
  const folder = await realpath(await mkdtemp(join(tmpdir(), "hydraflow-attachments-")));
  try {
    const lent: AttachedFile[] = [];
    for (const [index, { name, bytes }] of files.entries()) {
      const path = join(folder, String(index + 1), safeName(name));
      await mkdir(dirname(path));
      await writeFile(path, bytes, { mode: 0o400 });
      lent.push({ name, path });
    }
    return await use(lent);
  } finally {
    await erase(folder);
  }
}

/** The path stands unquoted in a prompt, and in the commands that an agent writes. Its end keeps the file's type. */
function safeName(name: string): string {
  return (
    name
      .replace(/[^\w.-]+/g, "_")
      .slice(-80)
      .replace(/^[.-]+/, "") || "file"
  );
}
