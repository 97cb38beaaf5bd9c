import type { Clock } from "../ports/clock.ts";
import type { Log } from "../ports/log.ts";

/** What the client of a remote forge is made from. */
export interface RemoteOptions {
  /** `owner/name`. */
  repo: string;
  apiUrl: string | undefined;
  labelPrefix: string;
  /** Where tokens and proxies come from. */
  env: Readonly<Record<string, string | undefined>>;
  clock: Clock;
  log: Log;
  /** Aborted when the process is stopping. It ends waits and requests. */
  signal: AbortSignal;
  /** A longer wait for a rate limit is a `ForgeUnavailable`. Unset, there is no limit. */
  longestWaitMs?: number;
}
