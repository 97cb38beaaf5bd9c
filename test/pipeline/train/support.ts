import type { Files } from "../../simulation/model-git.ts";
import type { CheckHook } from "../../support/in-process/repository.ts";
import type { createWorld } from "../../support/in-process/world.ts";

type World = Pick<Awaited<ReturnType<typeof createWorld>>, "run" | "configure" | "statuses">;

export const numbers = (count: number) => Array.from({ length: count }, (_, index) => index + 1);

/** The issues whose usual file is among these. */
export const issuesIn = (files: Files) =>
  Object.keys(files)
    .flatMap((path) => /^issue-(\d+)\.txt$/.exec(path)?.[1] ?? [])
    .map(Number)
    .sort((one, other) => one - other);

/** Notes which issues each check has seen. `during` runs once, within the next check. */
export function watchChecks() {
  const watch: { seen: number[][]; during?: CheckHook; onCheck: CheckHook } = {
    seen: [],
    onCheck(files, signal) {
      watch.seen.push(issuesIn(files));
      const { during } = watch;
      watch.during = undefined;
      return during?.(files, signal);
    },
  };
  return watch;
}

export const stagesOf = async (world: World) => (await world.statuses()).map(({ stage }: { stage: string }) => stage);

export const READY = { merge: "manual", check_command: "true", max_open_pull_requests: 30 };
