import { inject } from "vitest";
import { createRepository } from "./gitea-repository.ts";
import { connectGitea } from "./gitea-server.ts";
import { findProgram, GITEA } from "./programs.ts";

export const giteaMissing = findProgram(GITEA) === undefined;

/** The server that all test files share. Each test makes its own repositories there. */
export function giteaServer() {
  const address = inject("gitea");
  if (!address) throw new Error("No Gitea was started for this file. Add it to NEEDS in global-setup.ts.");
  return connectGitea(address);
}

export function giteaRepository(organisation?: string) {
  return createRepository(giteaServer(), organisation);
}
