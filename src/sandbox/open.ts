import { join, resolve } from "node:path";
import { LastingError } from "../domain/errors.ts";
import { allAgents, type Settings } from "../domain/settings.ts";
import { signingKeyPath } from "../git/commit.ts";
import type { Log } from "../ports/log.ts";
import type { Environment } from "../process/environment.ts";
import { expandHome, userHome } from "../process/paths.ts";
import { findSandbox } from "./find.ts";
import { type Machine, THIS_MACHINE } from "./machine.ts";
import type { ProjectPaths } from "./policy.ts";
import { NO_SANDBOX, type Sandbox } from "./sandbox.ts";

interface SandboxRequest {
  checkout: { root: string; gitDir: string };
  /** The project's state folder. */
  home: string;
  mirror: string;
  /** Further paths to hide, whatever the settings allow. */
  hidden?: readonly string[];
  settings: Settings;
  env: Environment;
}

/** That there is no sandbox, in the words that `run` and `doctor` share. */
interface Absence {
  /** `refusal`: nothing may run. `breaks-codex`: Codex runs, but in vain. `chosen`: the user has turned it off. */
  kind: "refusal" | "breaks-codex" | "risk" | "chosen";
  detail: string;
  fix: string;
}

export interface Attempt {
  sandbox: Sandbox;
  absence?: Absence;
}

const RISK = "Agents and commands can read and change all that you can.";
const CODEX_FAILS =
  "Codex's own sandbox fails for the same cause: Codex then exits with status 0, though every command that it ran has failed.";

/** Tries the machine's sandbox once. Without one it warns, or throws where the settings need one. */
export async function openSandbox(request: SandboxRequest & { log: Log }): Promise<Sandbox> {
  const { settings, log } = request;
  const { sandbox, absence } = await trySandbox(request);
  if (!absence) return sandbox;
  const { kind, detail, fix } = absence;
  if (kind === "refusal") throw new LastingError(`${detail} ${fix}`);
  if (settings.git.signing_key) log.warn("With no sandbox, agents and commands can read git.signing_key.");
  // The fix comes last, since it may end in commands.
  if (kind !== "chosen") log.warn(`${detail} ${kind === "risk" ? "`sandbox: off` ends this warning. " : ""}${fix}`);
  return sandbox;
}

/** The sandbox that these settings get on this machine, or why there is none. It writes nothing. */
export async function trySandbox(request: SandboxRequest, machine: Machine = THIS_MACHINE): Promise<Attempt> {
  const { settings, env } = request;
  const { allow } = settings.network;
  const usesCodex = allAgents(settings).some(({ kind }) => kind === "codex");
  const none = (kind: Absence["kind"], detail: string, fix: string): Attempt => ({
    sandbox: NO_SANDBOX,
    absence: { kind, detail, fix },
  });

  if (settings.sandbox === "off") {
    const unenforced = "network.allow is set, and there is no sandbox to enforce it: `sandbox` is off.";
    if (allow) return none("refusal", unenforced, "Set `sandbox: auto`, or remove network.allow.");
    const found = usesCodex ? await findSandbox(env, false, machine) : undefined;
    if (found && "obstacle" in found && found.obstacle.stopsCodex) {
      const { why, fix } = found.obstacle;
      return none("breaks-codex", `The sandbox is off, and could not start here: ${why}. ${CODEX_FAILS}`, fix);
    }
    return none("chosen", `It is off. ${RISK}`, "Set `sandbox: auto`.");
  }

  const found = await findSandbox(env, allow !== undefined, machine);
  if ("create" in found) {
    const sandbox = found.create(projectPathsOf(request));
    return { sandbox: allow ? (await import("./network-list.ts")).withNetworkList(sandbox, allow, env) : sandbox };
  }
  const { why, fix, stopsCodex } = found.obstacle;
  const breaksCodex = usesCodex && stopsCodex;
  const cause = `${why}.${breaksCodex ? ` ${CODEX_FAILS}` : ""}`;
  if (allow) return none("refusal", `network.allow is set, and there is no sandbox to enforce it: ${cause}`, fix);
  if (settings.sandbox === "required") {
    return none("refusal", `The settings require a sandbox, and there is none: ${cause}`, fix);
  }
  return none(breaksCodex ? "breaks-codex" : "risk", `There is no sandbox: ${cause} ${RISK}`, fix);
}

function projectPathsOf(request: SandboxRequest): ProjectPaths {
  const { checkout, home: state, mirror, hidden = [], settings, env } = request;
  const home = resolve(userHome(env));
  const expand = (path: string): string => expandHome(path, home);
  // The variable holds either the key or its path.
  const appKey = env.HYDRAFLOW_APP_KEY?.includes("-----BEGIN") ? undefined : env.HYDRAFLOW_APP_KEY;
  const signingKey = signingKeyPath(checkout.root, settings, env);
  // Given a public key, ssh-keygen signs with the private one beside it.
  const keys = [appKey && resolve(expand(appKey)), signingKey, signingKey?.replace(/\.pub$/, "")];
  return {
    ...{ env, home, state, checkout: checkout.root },
    objects: ["objects", "lfs", "modules"].map((name) => join(mirror, name)),
    cache: join(state, "cache"),
    // The checkout's git settings may hold a token in a remote's address.
    alwaysHidden: [join(checkout.root, ".env"), checkout.gitDir, ...hidden, ...keys.flatMap((key) => key || [])],
    allowed: settings.workspace.allow_paths.map((path) => resolve(checkout.root, expand(path))),
  };
}
