import { afterAll } from "vitest";
import { createRepository } from "./gitea-repository.ts";
import { type GiteaServer, startGitea } from "./gitea-server.ts";
import { findProgram, GITEA } from "./programs.ts";

export const giteaMissing = findProgram(GITEA) === undefined;

// One server for each test file, started by the first test that asks. Its repositories go with it.
let started: Promise<GiteaServer> | undefined;
afterAll(async () => (await started?.catch(() => undefined))?.stop());

export function giteaServer() {
  started ??= startGitea();
  return started;
}

export async function giteaRepository(organisation?: string) {
  return createRepository(await giteaServer(), organisation);
}
