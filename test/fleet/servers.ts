import { startGitea } from "../support/gitea-server.ts";
import { startPostgres } from "../support/postgres.ts";
import { GITEA, POSTGRES, provide } from "../support/programs.ts";
import type { Servers } from "./machines.ts";

/** Lends a Gitea and a Postgres outside the test runner, and fetches them first if need be. */
export async function withServers<T>(use: (servers: Servers) => Promise<T>) {
  const missing = (await provide(GITEA)) || (await provide(POSTGRES));
  if (missing) throw new Error(`Gitea and Postgres are needed: ${missing}.`);
  const postgres = await startPostgres();
  try {
    const gitea = await startGitea();
    return await use({ gitea, postgres }).finally(gitea.stop);
  } finally {
    await postgres.stop();
  }
}
