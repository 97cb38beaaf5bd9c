import type { RemoteKind } from "../domain/forges.ts";
import type { Forge } from "../ports/forge.ts";
import type { WebhookReader } from "../ports/forge-server.ts";
import type { Budget } from "./github/budget.ts";
import type { RemoteOptions } from "./options.ts";

/** One rate budget for each token or App. */
export type RateBudgets = Map<string, Budget>;

interface RemoteModule {
  /** Makes no request. Missing credentials are a UsageError from the first call that needs them. */
  createForge(options: RemoteOptions, budgets?: RateBudgets): Forge;
  readWebhook: WebhookReader;
}

/** Loaded on demand, so a command pays only for the forge that it uses. */
export const REMOTE_FORGES: Record<RemoteKind, () => Promise<RemoteModule>> = {
  github: () => import("./github/index.ts"),
  gitea: () => import("./gitea/index.ts"),
};
