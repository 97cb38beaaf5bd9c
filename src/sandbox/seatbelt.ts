import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { findOnPath } from "../process/paths.ts";
import { prepareCaches } from "./caches.ts";
import { prepareLogin } from "./login.ts";
import { type ProjectPaths, policyFor, type Rule } from "./policy.ts";
import { type Confined, type Confinement, type Launch, type Sandbox, unconfined } from "./sandbox.ts";

export const SEATBELT = "/usr/bin/sandbox-exec";

const LOOPBACK_ONLY = '(deny network-outbound) (allow network-outbound (remote ip "localhost:*"))';

/** The same policy for macOS. It has not been tried there. */
export function createSeatbelt(projectPaths: ProjectPaths): Sandbox {
  async function confine(confinement: Confinement): Promise<Confined> {
    const { argv, env, login } = confinement;
    const cacheVariables = prepareCaches(projectPaths.cache, confinement);
    const restoreLogin = login && prepareLogin(login);
    const scratch = await realpath(await mkdtemp(join(tmpdir(), "hydraflow-sandbox-")));
    // Claude Code keeps its login in the keychain.
    const allowed = login
      ? [...projectPaths.allowed, join(projectPaths.home, "Library", "Keychains")]
      : projectPaths.allowed;
    const rules: Rule[] = [
      ...policyFor({ ...projectPaths, allowed }, confinement).rules,
      { path: scratch, access: "write" },
    ];
    const profile = ["(version 1)", "(allow default)", "(deny file-write*)", '(allow file-write* (subpath "/dev"))'];
    if (confinement.loopbackOnly) profile.push(LOOPBACK_ONLY);
    const [program = ""] = argv;
    const isMissing = !program.includes("/") && !findOnPath(program, env.PATH);
    return {
      // A path that cannot exist, so that the run is reported as one that could not be started.
      argv: isMissing
        ? [join(scratch, program)]
        : [SEATBELT, "-p", [...profile, ...rules.map(clause)].join("\n"), ...argv],
      env: { ...env, ...cacheVariables, TMPDIR: scratch },
      release: async (): Promise<void> => {
        restoreLogin?.();
        await rm(scratch, { recursive: true, force: true });
      },
    };
  }

  function confineNetwork(launch: Launch): Promise<Confined> {
    const profile = `(version 1) (allow default) ${LOOPBACK_ONLY}`;
    return unconfined(launch.loopbackOnly ? { ...launch, argv: [SEATBELT, "-p", profile, ...launch.argv] } : launch);
  }

  return { kind: "seatbelt", confine, confineNetwork };
}

/** The last clause that matches decides. */
function clause({ path, access }: Rule): string {
  const where = `(subpath ${JSON.stringify(path)})`;
  const read = access === "read" || access === "write" ? "allow" : "deny";
  const write = access === "write" ? "allow" : "deny";
  return `(${read} file-read-data ${where}) (${write} file-write* ${where}) (${read} network-outbound (remote unix-socket ${where}))`;
}
