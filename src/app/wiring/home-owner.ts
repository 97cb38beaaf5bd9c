import { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";

const FILE = "checkout.json";

const ownerSchema = z.object({
  gitDir: z.string(),
  id: z.string(),
  /** The checkout that was at this path before. If that one was only moved, the state still belongs to it. */
  replacedId: z.string().optional(),
  device: z.number(),
  /** The root commits, which distinguish the repository from unrelated ones. */
  roots: z.array(z.string()),
  /** Other state folders that may be this checkout's. */
  doubtful: z.array(z.string()),
});

/** The checkout that a state folder belongs to, as last seen. */
export type Owner = z.infer<typeof ownerSchema>;

/** A rename keeps a folder's `id`. A copy, a clone or a new repository at the same path has another. */
export function identityOf(gitDir: string): Pick<Owner, "gitDir" | "id" | "device"> {
  const { ino, birthtimeNs, dev } = statSync(gitDir, { bigint: true });
  return { gitDir, id: `${ino}-${birthtimeNs}`, device: Number(dev) };
}

export function readOwner(home: string): Owner | undefined {
  try {
    return ownerSchema.parse(JSON.parse(readFileSync(join(home, FILE), "utf8")));
  } catch {
    return undefined;
  }
}

export function writeOwner(home: string, owner: Owner): void {
  const temporary = join(home, `${FILE}.${process.pid}`);
  mkdirSync(home, { recursive: true, mode: 0o700 });
  writeFileSync(temporary, JSON.stringify(owner));
  renameSync(temporary, join(home, FILE));
}
