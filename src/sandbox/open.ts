import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { LastingError } from "../domain/errors.ts";
import type { Settings } from "../domain/settings.ts";
import { signingKeyPath } from "../git/commit.ts";
import type { Diagnosis } from "../ports/forge-server.ts";
import type { Log } from "../ports/log.ts";
import type { Environment } from "../process/environment.ts";
import { expandHome, findOnPath } from "../process/paths.ts";
import { describeEnding, runProcess } from "../process/run.ts";
import { createBubblewrap, ISOLATION } from "./bubblewrap.ts";
import type { ProjectPaths } from "./policy.ts";
import { NO_SANDBOX, type Sandbox } from "./sandbox.ts";
import { createSeatbelt, SEATBELT } from "./seatbelt.ts";

interface SandboxRequest {
  checkout: { root: string; gitDir: string };
  /** The project's state folder. */
  home: string;
  mirror: string;
  /** Unset, a folder in `home`. */
  cache?: string;
  settings: Settings;
  env: Environment;
  log: Log;
}

type Probe =
  | { works: true; name: string; create(projectPaths: ProjectPaths): Sandbox }
  | { works: false; why: string; fix: string };

const PROBE_MS = 20_000;
const NO_SANDBOX_RISK = "Agents and commands can read and change all that you can.";
const INSTALL = "Install bubblewrap, as with `sudo apt install bubblewrap` or `sudo dnf install bubblewrap`.";
const ALLOW_NAMESPACES =
  "Allow user namespaces: set the sysctl user.max_user_namespaces above 0, give bwrap an AppArmor profile on " +
  "Ubuntu 24.04 and later, or start a container with seccomp and systempaths unconfined.";

/** Tries the machine's sandbox once. Without one, `auto` warns and `required` throws. */
export async function openSandbox(request: SandboxRequest): Promise<Sandbox> {
  const { settings, env, log } = request;
  const found = settings.sandbox === "off" ? undefined : await probe(env);
  const { allow } = settings.network;
  if (found?.works) {
    const sandbox = found.create(projectPathsOf(request));
    return allow ? (await import("./network-list.ts")).withNetworkList(sandbox, allow, env) : sandbox;
  }
  if (allow) {
    const fix = found ? `${found.fix} The cause: ${found.why}.` : "Set `sandbox: auto`, or remove network.allow.";
    throw new LastingError(`network.allow is set, and there is no sandbox to enforce it. ${fix}`);
  }
  if (settings.git.signing_key) log.warn("With no sandbox, agents and commands can read git.signing_key.");
  if (!found) return NO_SANDBOX;
  if (settings.sandbox === "required") {
    throw new LastingError(`The settings require a sandbox, and there is none. ${found.fix} The cause: ${found.why}.`);
  }
  log.warn(`There is no sandbox: ${found.why}. ${NO_SANDBOX_RISK} ${found.fix} \`sandbox: off\` ends this warning.`);
  return NO_SANDBOX;
}

/** For `doctor`. It writes nothing. */
export async function diagnoseSandbox(settings: Settings, env: Environment): Promise<Diagnosis[]> {
  const subject = "sandbox";
  if (settings.sandbox === "off") {
    return [{ level: "warning", subject, detail: `It is off. ${NO_SANDBOX_RISK}`, fix: "Set `sandbox: auto`." }];
  }
  const found = await probe(env);
  if (found.works) return [{ level: "ok", subject, detail: `Agents and commands run in ${found.name}.` }];
  const level = settings.sandbox === "required" ? "problem" : "warning";
  return [{ level, subject, detail: `There is none: ${found.why}.`, fix: found.fix }];
}

async function probe(env: Environment): Promise<Probe> {
  if (process.platform === "darwin") {
    const why = await failureOf([SEATBELT, "-p", "(version 1) (allow default)"]);
    if (why) return { works: false, why: `sandbox-exec ${why}`, fix: "Start HydraFlow outside any other sandbox." };
    return { works: true, name: "sandbox-exec", create: createSeatbelt };
  }
  const program = findOnPath("bwrap", env.PATH);
  if (!program) return { works: false, why: "bwrap is not on PATH", fix: INSTALL };
  const why = await failureOf([program, ...ISOLATION]);
  if (why) return { works: false, why: `bubblewrap ${why}`, fix: ALLOW_NAMESPACES };
  return { works: true, name: "bubblewrap", create: (projectPaths) => createBubblewrap(program, projectPaths) };
}

async function failureOf(wrapper: readonly string[]): Promise<string | undefined> {
  const ending = await runProcess({
    argv: [...wrapper, "/bin/sh", "-c", ":"],
    directory: "/",
    env: {},
    signal: new AbortController().signal,
    timeoutMs: PROBE_MS,
    onLine: () => {},
  });
  return ending.kind === "exited" && ending.code === 0 ? undefined : describeEnding(ending);
}

function projectPathsOf({ checkout, home: state, mirror, cache, settings, env }: SandboxRequest): ProjectPaths {
  const home = resolve(env.HOME || homedir());
  const expand = (path: string): string => expandHome(path, home);
  // The variable holds either the key or its path.
  const appKey = env.HYDRAFLOW_APP_KEY?.includes("-----BEGIN") ? undefined : env.HYDRAFLOW_APP_KEY;
  const signingKey = signingKeyPath(checkout.root, settings, env);
  // Given a public key, ssh-keygen signs with the private one beside it.
  const keys = [appKey && resolve(expand(appKey)), signingKey, signingKey?.replace(/\.pub$/, "")];
  return {
    ...{ env, home, state, checkout: checkout.root },
    objects: ["objects", "lfs", "modules"].map((name) => join(mirror, name)),
    cache: cache ?? join(state, "cache"),
    // The checkout's git settings may hold a token in a remote's address.
    alwaysHidden: [join(checkout.root, ".env"), checkout.gitDir, ...keys.flatMap((key) => key || [])],
    allowed: settings.workspace.allow_paths.map((path) => resolve(checkout.root, expand(path))),
  };
}
