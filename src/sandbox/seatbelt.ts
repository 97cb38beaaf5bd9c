import { mkdir, mkdtemp, realpath, rm } from "node:fs/promises";
import { join } from "node:path";
import { type Environment, withJavaOptions } from "../process/environment.ts";
import { findOnPath, resolveLinks } from "../process/paths.ts";
import { cachesOf, prepareCaches } from "./caches.ts";
import { prepareLogin } from "./login.ts";
import { runProbe } from "./machine.ts";
import { accessAt, isOpen, type ProjectPaths, policyFor } from "./policy.ts";
import { type Confined, type Confinement, type Launch, type Sandbox, unconfined } from "./sandbox.ts";
import { fillScratchHome } from "./scratch-home.ts";
import { networkProfile, profileFor } from "./seatbelt-profile.ts";

export const SEATBELT = "/usr/bin/sandbox-exec";

/** The user's own folders under /var/folders, which Apple's tools use whatever the environment says. */
interface UserFolders {
  temp: string;
  cache: string;
}

/** In the user's cache folder. The first is the Security framework's, which TLS and the keychain need. */
const SYSTEM_CACHES = ["mds", "com.apple.DeveloperTools"];

/** With one of these, an agent needs no stored login, and so it gets no keychain. */
const KEY = /^(ANTHROPIC_(API_KEY|AUTH_TOKEN)|CLAUDE_CODE_OAUTH_TOKEN|CODEX_API_KEY)=\s*\S/;
const CLOUD = /^CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY|MANTLE|ANTHROPIC_\w+)=(1|true|yes|on)$/i;

/** The profile's "localhost" does not match a call from Java's dual-stack sockets. */
const JAVA_IPV4 = "-Djava.net.preferIPv4Stack=true";

/** The same policy for macOS. It has not been tried there. */
export function createSeatbelt(projectPaths: ProjectPaths, user: UserFolders): Sandbox {
  const home = resolveLinks(projectPaths.home).real;

  async function confineIn(scratch: string, confinement: Confinement): Promise<Omit<Confined, "release">> {
    const { argv, env, directory, login, loopbackOnly } = confinement;
    const [tmp, scratchHome] = [join(scratch, "tmp"), join(scratch, "home")];
    const cache = cachesOf(projectPaths.cache, confinement).own;
    const systemCaches = SYSTEM_CACHES.map((name) => join(user.cache, name));
    for (const folder of [tmp, scratchHome]) await mkdir(folder);
    const variables = Object.entries(env).map(([name, value = ""]) => `${name}=${value}`);
    const hasKeychain = login !== undefined && !variables.some((each) => KEY.test(each) || CLOUD.test(each));
    const policy = policyFor(projectPaths, confinement, {
      blank: [user.temp],
      // The search list, which names the login keychain.
      read: hasKeychain ? [join(home, "Library/Preferences/com.apple.security.plist")] : [],
      write: [scratch, ...(hasKeychain ? [join(home, "Library/Keychains")] : [])],
    });
    fillScratchHome(scratchHome, home, policy, cache);
    const profile = profileFor(policy, {
      closed: loopbackOnly !== undefined,
      temp: user.temp,
      listed: [resolveLinks(directory).real, scratch],
      // Claude Code takes a lock beside its folder while it renews a login.
      creatable: [...systemCaches, ...(login?.writable ?? []).map((folder) => `${resolveLinks(folder).real}.lock`)],
    });

    const HOME = isOpen(accessAt(policy.rules, home)) ? home : scratchHome;
    // Java asks the system for both folders, and not the environment.
    const java = [`-Djava.io.tmpdir=${tmp}`, `-Duser.home=${scratchHome}`, ...(loopbackOnly ? [JAVA_IPV4] : [])];
    const [program = ""] = argv;
    const isMissing = !program.includes("/") && !findOnPath(program, env.PATH);
    return {
      // A path that cannot exist, so that the run is reported as one that could not be started.
      argv: isMissing ? [join(tmp, program)] : [SEATBELT, "-p", profile, ...argv],
      env: { ...withJavaOptions(env, java), HOME, ...folderVariables(tmp, cache) },
    };
  }

  async function confine(confinement: Confinement): Promise<Confined> {
    const cacheVariables = prepareCaches(projectPaths.cache, confinement);
    const restoreLogin = confinement.login && prepareLogin(confinement.login);
    // Not in the user's own temporary folder, whose long path leaves no room for a socket's name.
    const scratch = await realpath(await mkdtemp("/tmp/hydraflow-"));
    const release = async (): Promise<void> => {
      restoreLogin?.();
      await erase(scratch);
    };
    try {
      const { argv, env } = await confineIn(scratch, confinement);
      return { argv, env: { ...env, ...cacheVariables }, release };
    } catch (error) {
      await release();
      throw error;
    }
  }

  function confineNetwork(launch: Launch): Promise<Confined> {
    if (!launch.loopbackOnly) return unconfined(launch);
    const argv = [SEATBELT, "-p", networkProfile(), ...launch.argv];
    return unconfined({ ...launch, argv, env: withJavaOptions(launch.env, [JAVA_IPV4]) });
  }

  return { kind: "seatbelt", confine, confineNetwork };
}

/** For the tools that follow neither TMPDIR nor XDG_CACHE_HOME on macOS. */
function folderVariables(tmp: string, cache: string): Environment {
  return {
    TMPDIR: tmp,
    CLAUDE_CODE_TMPDIR: tmp,
    TMPPREFIX: join(tmp, "zsh"), // zsh's here-documents.
    GOCACHE: join(cache, "go-build"),
    CLANG_MODULE_CACHE_PATH: join(cache, "clang"),
    // Where /usr/bin/git and cc look up the program to run. A run must not write the user's own copy.
    xcrun_db: join(cache, "xcrun_db"),
  };
}

/** A program may have left a folder that cannot be written. Neither step follows a link inside. */
async function erase(folder: string): Promise<void> {
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true });
  await remove().catch(async () => {
    await runProbe({ argv: ["/bin/chmod", "-R", "u+rwX", folder], env: {} });
    await remove();
  });
}
