import { once } from "node:events";
import type { Project } from "../../src/app/wiring/project.ts";
import type { Suspect } from "../../src/domain/journal/values.ts";
import { scopes } from "../../src/domain/rules/problems.ts";
import { createWorld } from "./in-process/world.ts";

/** Three approved issues and batches of two. Once `run` starts, the train's check goes on until `release`. */
export async function withHeldTrain() {
  let released: AbortController | undefined;
  const world = await createWorld({
    settings: { merge: "manual", merge_batch: 2, check_command: "true" },
    onCheck: (_files, signal) =>
      released?.signal.aborted === false && once(AbortSignal.any([released.signal, signal]), "abort"),
  });
  for (const title of ["Round the prices", "Sort the orders", "Rename the shop"]) await world.file(title);
  await world.run();
  released = new AbortController();
  for (const number of [1, 2, 3]) await world.comment("/approve", number);
  return { world, release: () => released?.abort() };
}

/** The problem that the train notes when a batch lands half way and leaves a red tip. It holds up no issue. */
export async function noteRedTip({ name: repo, store, clock }: Project, suspects: Suspect[]) {
  const scope = scopes.base(repo, "main");
  const times = { count: 1, since: 0, nextTry: clock.now() + 3_600_000, dueAt: 0 };
  await store.records.outages.set(scope, { for: "base", scope, repo, detail: "The base is red.", suspects, ...times });
}
