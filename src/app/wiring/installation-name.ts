import { randomBytes } from "node:crypto";
import { ACTIONS_INSTALLATION } from "../../domain/forges.ts";
import { isTemporaryMachine } from "../../process/environment.ts";
import { installationOf } from "./home.ts";
import type { Installation } from "./installation.ts";
import type { Project } from "./project.ts";

/** What the markers of this installation's comments call it. Issues that carry another name are left alone. */
export async function nameOf({ store, fleet, projects, home, env }: Installation): Promise<string> {
  const keep = (name: string): Promise<string> => store.getOrSetFact("installation", name);
  if (fleet) return keep(isTemporaryMachine(env) ? ACTIONS_INSTALLATION : randomBytes(5).toString("hex"));
  if (!isTemporaryMachine(env)) return installationOf(home);
  // A runner of the user's own may hold issues that it began under the name of its machine.
  const issues = await Promise.all(projects.map(({ name }) => store.journals.summaries(name, 0, 1)));
  return keep(issues.flat().length > 0 ? installationOf(home) : ACTIONS_INSTALLATION);
}

/** In a fleet, names this machine's state folder. */
export function machineOf({ settings, home }: Project): string | undefined {
  return settings.database_url === undefined ? undefined : installationOf(home);
}
