import { assertUsable, originOf } from "../../git/checkout.ts";
import type { Repository } from "../../ports/workspace.ts";
import type { Project } from "./project.ts";

/** Refuses a repository that cannot work, and warns of what may surprise, before any money is spent. */
export async function preflight(project: Project): Promise<Repository> {
  const { root, forge, settings, log } = project;
  if (!forge.server) {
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
