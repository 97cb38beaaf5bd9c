import { dirname, join } from "node:path";
import type { Environment } from "../process/environment.ts";
import { findOnPath, resolveLinks } from "../process/paths.ts";
import { createBubblewrap, ISOLATION } from "./bubblewrap.ts";
import { failureOf, type Machine } from "./machine.ts";
import { missingBubblewrap, type Obstacle, refusedBubblewrap } from "./obstacles.ts";
import type { ProjectPaths } from "./policy.ts";
import type { Sandbox } from "./sandbox.ts";
import { createSeatbelt, SEATBELT } from "./seatbelt.ts";
import { profileFor } from "./seatbelt-profile.ts";

export type Found = { create(projectPaths: ProjectPaths): Sandbox } | { obstacle: Obstacle };

const DO_NOTHING = ["/bin/sh", "-c", ":"];

/** Starts the machine's sandbox once, to see that it can. With `closed`, it must also be able to close the network. */
export function findSandbox(env: Environment, closed: boolean, machine: Machine): Promise<Found> {
  return machine.platform === "darwin" ? findSeatbelt(closed, machine) : findBubblewrap(env, closed, machine);
}

async function findBubblewrap(env: Environment, closed: boolean, machine: Machine): Promise<Found> {
  const program = findOnPath("bwrap", env.PATH);
  if (!program) return { obstacle: missingBubblewrap(machine) };
  for (const ofNetwork of closed ? [false, true] : [false]) {
    // bubblewrap brings loopback up in a new network, and fails if it may not.
    const argv = [program, ...ISOLATION, ...(ofNetwork ? ["--unshare-net"] : []), ...DO_NOTHING];
    const failure = failureOf(await machine.run({ argv, env: {} }));
    if (failure) return { obstacle: refusedBubblewrap({ program, failure, ofNetwork }, env, machine) };
  }
  return { create: (projectPaths) => createBubblewrap(program, projectPaths) };
}

async function findSeatbelt(closed: boolean, machine: Machine): Promise<Found> {
  const asked = await machine.run({ argv: ["/usr/bin/getconf", "DARWIN_USER_TEMP_DIR"], env: {} });
  const temp = resolveLinks(asked.lines.find((line) => line.startsWith("/")) ?? "/tmp").real;
  // Apple does not document the language, so this has a clause of each kind that a run's profile has.
  const rules = [{ path: temp, access: "blank" } as const, { path: join(temp, "probe"), access: "write" } as const];
  const profile = profileFor({ rules, links: [] }, { closed, temp, listed: [], creatable: [] });
  const failure = failureOf(await machine.run({ argv: [SEATBELT, "-p", profile, ...DO_NOTHING], env: {} }));
  const folders = { temp, cache: join(dirname(temp), "C") };
  if (!failure) return { create: (projectPaths) => createSeatbelt(projectPaths, folders) };
  const isNested = failure.includes("sandbox_apply");
  const fix = isNested
    ? "Start HydraFlow outside any other sandbox, such as a coding agent's."
    : "This version of macOS may not take HydraFlow's profile. Report it, and meanwhile use a Linux virtual machine.";
  return { obstacle: { why: `sandbox-exec ${failure}`, fix, stopsCodex: isNested } };
}
