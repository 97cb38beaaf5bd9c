import { ForgeUnavailable, isAbort, kindOf, LastingError, messageOf } from "../../domain/errors.ts";
import { assertUsable, originOf } from "../../git/checkout.ts";
import type { Diagnosis, ForgeServer } from "../../ports/forge-server.ts";
import type { Repository } from "../../ports/workspace.ts";
import type { Project } from "./project.ts";

/** Refuses a repository that cannot work, and warns of what may surprise, before any money is spent. */
export async function preflight(project: Project): Promise<Repository> {
  const { root, forge, settings, log } = project;
  if (forge.server) await assertAccess(project, forge.server);
  else {
    await assertUsable(root, await project.base());
    if (!settings.check_command) log.warn("No check_command is set, so changes will merge on review alone.");
    if (/(^|[/@.])github\.com[:/]/.test((await originOf(root)) ?? "")) {
      log.warn("Using the local forge, though `origin` is on GitHub. `hydraflow init` sets up GitHub issues instead.");
    }
  }
  const repository = await project.openRepository();
  await repository.assertUsable();
  return repository;
}

async function assertAccess({ name, log }: Project, server: ForgeServer): Promise<void> {
  const problems: Diagnosis[] = [];
  try {
    for await (const found of server.checkAccess()) if (found.level === "problem") problems.push(found);
  } catch (error) {
    // One failed request says nothing of the credentials. A forge that serves nothing is tried again, with this check.
    if (kindOf(error) !== "passing" || isAbort(error) || error instanceof ForgeUnavailable) throw error;
    log.warn(`Could not try every permission on ${name}: ${messageOf(error)}`);
  }
  if (problems.length === 0) return;
  // All that is lacking comes first, since a notice shows only the start.
  const sentences = new Set([...problems.map(({ detail }) => detail), ...problems.map(({ fix }) => fix ?? "")]);
  throw new LastingError([...sentences].join(" "));
}
