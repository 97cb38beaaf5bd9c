import { kindOf, messageOf } from "../../domain/errors.ts";
import { exponentialBackoff } from "../../domain/rules/decide.ts";
import { needsPerson } from "../../domain/rules/problems.ts";
import type { Installation } from "./installation.ts";
import { notifierOf, storeFailureText } from "./notifier.ts";
import type { Project } from "./project.ts";

const FIRST_RETRY_MS = 2000;

interface Outage {
  count: number;
  since: number;
  /** A repository for each `notify_url` that has yet to be told. */
  untold: Set<Project>;
  /** The rounds of sending so far, and when the next may be. */
  tries: number;
  retryAt: number;
}

/**
 * Returns a check that tells each `notify_url`, once in each outage, that Postgres is out of reach. Other problems are
 * kept in the store; this one has to be kept in memory.
 */
export function databaseAlarm(
  { projects, clock, log }: Pick<Installation, "projects" | "clock" | "log">,
  ping: () => Promise<void>,
): () => Promise<void> {
  let outage: Outage | undefined;

  async function noteFailure(error: unknown): Promise<void> {
    // A lasting error is `storeFailureNotifier`'s to tell.
    if (kindOf(error) !== "passing") return;
    outage ??= { count: 0, since: clock.now(), untold: oneForEachAddress(projects), tries: 0, retryAt: 0 };
    outage.count += 1;
    if (!needsPerson({ ...outage, lasting: false }, clock.now()) || clock.now() < outage.retryAt) return;
    const text = storeFailureText("The fleet", `${messageOf(error)} Work goes on by itself once it is back.`);
    for (const project of outage.untold) {
      const failure = await notifierOf(project)?.(text).catch(messageOf);
      if (failure) log.warn(`notify_url was not told that Postgres is down, as ${failure}. It will be tried again.`);
      else outage.untold.delete(project);
    }
    outage.retryAt = clock.now() + exponentialBackoff(FIRST_RETRY_MS, ++outage.tries);
  }

  return () =>
    ping().then(() => {
      outage = undefined;
    }, noteFailure);
}

function oneForEachAddress(projects: readonly Project[]): Set<Project> {
  return new Set(new Map(projects.map((project) => [project.settings.notify_url, project])).values());
}
