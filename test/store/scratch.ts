import { join } from "node:path";
import { onTestFinished } from "vitest";
import { openDatabase } from "../../src/store/database.ts";
import { scratchFolder } from "../support/git.ts";

export async function scratchDatabase(file = join(scratchFolder(), "state.db")) {
  const database = await openDatabase(file);
  onTestFinished(() => database.close());
  return database;
}
