import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { openDatabase } from "../../src/store/database.ts";

export function scratch() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "hydraflow-state-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export async function scratchDatabase(file = join(scratch(), "state.db")) {
  const database = await openDatabase(file);
  onTestFinished(() => database.close());
  return database;
}
