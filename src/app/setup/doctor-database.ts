import { existsSync } from "node:fs";
import type { Diagnosis } from "../../ports/forge-server.ts";
import { databaseIn } from "../wiring/home.ts";

const FIX =
  "Stop `hydraflow run`. Move the file away, with any -wal and -shm files beside it, and put a backup in its place. " +
  "With no backup, the next run starts an empty one: issues on GitHub and Gitea go on from their labels, " +
  "and those of the local forge are lost.";

/** Checks the SQLite file in the state folder. Before first use there is none, and nothing to say. */
export async function checkDatabase(home: string): Promise<Diagnosis[]> {
  const subject = "database";
  const file = databaseIn(home);
  if (!existsSync(file)) return [];
  const { findDamage } = await import("../../store/integrity.ts");
  const damage = findDamage(file);
  if (damage === undefined) return [{ level: "ok", subject, detail: `${file} is intact.` }];
  return [{ level: "problem", subject, detail: `${file} is damaged: ${damage}.`, fix: FIX }];
}
