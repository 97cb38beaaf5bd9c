import type { Project } from "../wiring/project.ts";

/** A `run` that was killed could not record the end of its activities. In a fleet, another worker does that soon. */
export async function mayBeWorking({ settings, home }: Pick<Project, "settings" | "home">): Promise<boolean> {
  if (settings.database_url !== undefined) return true;
  const { isRunLocked } = await import("../../store/run-lock.ts");
  return isRunLocked(home);
}

export async function assertNoOtherRun(home: string): Promise<void> {
  const { lockRun } = await import("../../store/run-lock.ts");
  const unlock = await lockRun(home);
  unlock();
}
