import type { EngineOptions } from "./engine.ts";
import type { Project } from "./project.ts";

const LOCAL_POLL_MS = 200;
/** Polls take at most 400 of the 900 requests a minute that GitHub allows one token. */
const GITHUB_POLL_GAP_MS = 150;
/** Creating labels for more repositories would use up a token's write limit: a hundred would take two hours. */
const MAX_REPOS_TO_PREPARE = 5;

/** A repository's poll interval, and whether its labels are created up front, given the others that share its token. */
export function paceOf({ settings }: Project, all: readonly Project[]): Pick<EngineOptions, "pollMs" | "prepares"> {
  const { kind, token_env: token } = settings.forge;
  if (kind === "local") return { pollMs: LOCAL_POLL_MS, prepares: true };
  const sharing = all.filter(({ settings: { forge } }) => forge.kind === kind && forge.token_env === token);
  const limited = kind === "github" ? sharing.length : 0;
  return {
    pollMs: Math.max(settings.poll_interval * 1000, limited * GITHUB_POLL_GAP_MS),
    prepares: limited <= MAX_REPOS_TO_PREPARE,
  };
}
