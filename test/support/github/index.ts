import { expect, onTestFinished } from "vitest";
import { hostRepository, type RepositoryOptions } from "./hosted.ts";
import { startServer } from "./server.ts";

/** A GitHub for one test, with one repository. The test fails if any traffic broke GitHub's description. */
export async function startGitHub(options: RepositoryOptions & { now?: () => number } = {}) {
  const server = await startServer(options.now);
  onTestFinished(async () => {
    await server.close();
    expect([...new Set(server.violations)], "traffic that GitHub's description does not allow").toEqual([]);
  });
  return {
    ...server,
    ...hostRepository(server, options),
    /** Another repository on the same server. Tokens work on all of them. */
    addRepository: (repo: string, more: RepositoryOptions = {}) => hostRepository(server, { ...more, repo }),
  };
}
