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

/** The pipeline has a personal token, as in docs/gitea.md. */
export async function giteaRepository(organisation?: string) {
  const remote = await createRepository(giteaServer(), organisation);
  return { ...remote, token: remote.tokenOf("pipeline") };
}

/** The pipeline has an OAuth token with the same scopes, which halves Gitea's work in a long journey. */
export const quickGiteaRepository = () => createRepository(giteaServer());
