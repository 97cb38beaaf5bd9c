import { messageOf } from "../../domain/errors.ts";
import type { CheckSlots } from "../../pipeline/checks/slots.ts";
import { announceProblems } from "../../pipeline/problems/announce.ts";
import { repeat } from "../../ports/clock.ts";
import type { Scheduler } from "../../ports/scheduler.ts";
import { databaseAlarm } from "./database-alarm.ts";
import { FleetPolicy } from "./fleet-policy.ts";
import type { Installation } from "./installation.ts";
import { jobLimitsOf } from "./limits.ts";
import { followSettings } from "./live-settings.ts";
import { notifierOf } from "./notifier.ts";
import type { Project } from "./project.ts";

export interface Upkeep {
  followsPolicy(project: Project): Promise<boolean>;
  /** Announces what has come up since the last round. */
  stop(): Promise<void>;
}

const SETTINGS_EVERY_MS = 1000;
const ANNOUNCE_EVERY_MS = 2000;
const PING_EVERY_MS = 5000;

/** What a process does beside its jobs: follow its settings and its fleet's policy, and announce problems. */
export async function startUpkeep(
  installation: Installation,
  { scheduler, checkSlots, worker }: { scheduler: Scheduler; checkSlots: CheckSlots; worker: boolean },
): Promise<Upkeep> {
  const { store, projects, clock, log, fleet } = installation;
  const setLimits = (): void =>
    scheduler.setLimits(jobLimitsOf(installation, (repo) => policy?.differsIn(repo) ?? false));
  const policy: FleetPolicy | undefined = fleet && new FleetPolicy(installation, setLimits);
  const reload = followSettings(installation);
  const repos = new Map(projects.map((project) => [project.name, notifierOf(project)]));
  // It stays set until the store has taken the change.
  let changed = false;

  async function applySettings(): Promise<void> {
    changed = (await reload()) || changed;
    if (changed) {
      setLimits();
      checkSlots.startWaiting();
      if (!worker) await policy?.publish();
      for (const { name: repo } of projects) {
        for (const cause of ["budget", "pull_request_slot"]) {
          for (const number of await store.journals.waitingFor(repo, cause)) scheduler.wake({ repo, number });
        }
      }
      changed = false;
    }
    await policy?.compareAll();
    if (!worker) await policy?.reportDifferences();
  }

  const announce = async (): Promise<void> => (worker ? undefined : announceProblems({ store, clock, log, repos }));
  // The jobs report a failing store, and the next round tries again.
  const attempt = (chore: () => Promise<void>): Promise<void> =>
    chore().catch((error: unknown) => log.debug?.(messageOf(error)));

  await (worker ? policy?.compareAll() : policy?.publish());
  const loops = [
    repeat(clock, SETTINGS_EVERY_MS, () => attempt(applySettings)),
    repeat(clock, ANNOUNCE_EVERY_MS, () => attempt(announce)),
  ];
  // Without Postgres the processes cannot agree on who tells, so it is left to `run`.
  if (fleet && !worker) loops.push(repeat(clock, PING_EVERY_MS, databaseAlarm(installation, fleet.ping)));
  return {
    followsPolicy: async (project) => policy?.isFollowed(project) ?? true,
    stop: () => Promise.all(loops.map((stop) => stop())).then(() => attempt(announce)),
  };
}
