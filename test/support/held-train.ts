import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createGitWorld } from "./in-process/world.ts";

/** Three approved issues and batches of two. Once `run` starts, the train's check goes on until `release`. */
export async function withHeldTrain() {
  const world = await createGitWorld();
  const hold = join(world.folder, "hold");
  const check_command = `while test -e ${hold}; do sleep 0.05; done; test ! -e broken`;
  world.configure({ merge: "manual", merge_batch: 2, check_command });
  for (const title of ["Round the prices", "Sort the orders", "Rename the shop"]) await world.file(title);
  await world.run();
  writeFileSync(hold, "");
  for (const number of [1, 2, 3]) await world.comment("/approve", number);
  return { world, release: () => rmSync(hold) };
}
