import type { RemoteKind } from "../domain/forges.ts";
import type { Clock } from "../ports/clock.ts";
import type { Forge } from "../ports/forge.ts";
import type { WebhookReader } from "../ports/forge-server.ts";
import type { Log } from "../ports/log.ts";
import type { Budget } from "./github/budget.ts";

export interface RemoteOptions {
  /** `owner/name`. */
  repo: string;
  apiUrl: string | undefined;
  /** The base branch, where the settings name one. */
  labelPrefix: string;
  /** Where tokens come from. */
  env: Readonly<Record<string, string | undefined>>;
  clock: Clock;
  log: Log;
  /** Aborted when the process is stopping. It ends waits for a rate limit. */
  signal: AbortSignal;
  /** A longer wait for a rate limit is a `ForgeUnavailable`. Unset, any wait is sat out. */
  longestWaitMs?: number;
}

/** By token. */
export type RateBudgets = Map<string, Budget>;

interface RemoteModule {
  /** Makes no request. Missing credentials are a UsageError from the first call that needs them. */
  createForge(options: RemoteOptions, budgets?: RateBudgets): Forge;
  readWebhook: WebhookReader;
}

/** Each is loaded only by those who use it. */
export const REMOTE_FORGES: Record<RemoteKind, () => Promise<RemoteModule>> = {
  github: () => import("./github/index.ts"),
  gitea: () => import("./gitea/index.ts"),
};
