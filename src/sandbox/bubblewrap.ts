import { statOf } from "../process/paths.ts";
import { withBridge } from "./bridge.ts";
import { prepareCaches } from "./caches.ts";
import { prepareLogin } from "./login.ts";
import { type Access, accessAt, type Policy, type ProjectPaths, policyFor, RESOLVERS, type Rule } from "./policy.ts";
import { type Confined, type Confinement, type Launch, type Sandbox, unconfined } from "./sandbox.ts";

/** No `--new-session`: `runProcess` has already detached from the terminal, and tracks the process group. */
const NAMESPACES = ["--unshare-user", "--unshare-pid", "--unshare-ipc", "--die-with-parent", "--cap-drop", "ALL"];
export const ISOLATION: readonly string[] = [...NAMESPACES, "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"];

export function createBubblewrap(program: string, projectPaths: ProjectPaths): Sandbox {
  async function confine(confinement: Confinement): Promise<Confined> {
    const { env, login } = confinement;
    const cacheVariables = prepareCaches(projectPaths.cache, confinement);
    const restoreLogin = login && prepareLogin(login);
    return {
      argv: [program, ...ISOLATION, ...mountsFor(policyFor(projectPaths, confinement)), ...argumentsFor(confinement)],
      env: { ...env, ...cacheVariables, TMPDIR: "/tmp" },
      release: async () => restoreLogin?.(),
    };
  }

  function confineNetwork(launch: Launch): Promise<Confined> {
    if (!launch.loopbackOnly) return unconfined(launch);
    const resolvers = RESOLVERS.filter(statOf).flatMap((folder) => ["--tmpfs", folder]);
    const mounts = ["--dev-bind", "/", "/", "--proc", "/proc", ...resolvers];
    return unconfined({ ...launch, argv: [program, ...NAMESPACES, ...mounts, ...argumentsFor(launch)] });
  }

  return { kind: "bubblewrap", confine, confineNetwork };
}

function argumentsFor({ argv, directory, loopbackOnly }: Launch): string[] {
  const command = loopbackOnly ? ["--unshare-net", "--", ...withBridge(argv, loopbackOnly)] : ["--", ...argv];
  return ["--chdir", directory, ...command];
}

function mountsFor({ rules, links }: Policy): string[] {
  const applied: Rule[] = [];
  const mounts: string[] = [];
  const remounts: string[] = [];
  for (const { path, access } of rules) {
    const inherited = accessAt(applied, path);
    const isFolder = statOf(path)?.isDirectory();
    if (access === inherited) continue;
    if (access === "read") mounts.push("--ro-bind-try", path, path);
    else if (access === "write") mounts.push("--bind", path, path);
    else if (isFolder) mounts.push("--tmpfs", path);
    else if (!isEmpty(inherited)) mounts.push("--ro-bind", "/dev/null", path);
    if (access === "hidden" && isFolder) remounts.push("--remount-ro", path);
    applied.push({ path, access });
  }
  // HOME and TMPDIR must exist, also where they lie in a folder that is blank already.
  const folders = rules.filter(({ path, access }) => access === "blank" && statOf(path)?.isDirectory());
  const hiddenLinks = links.filter(({ path }) => isEmpty(accessAt(applied, path)));
  return [
    ...mounts,
    ...folders.flatMap(({ path }) => ["--dir", path]),
    ...hiddenLinks.flatMap(({ path, target }) => ["--symlink", target, path]),
    ...remounts,
  ];
}

function isEmpty(access: Access): boolean {
  return access === "blank" || access === "hidden";
}
