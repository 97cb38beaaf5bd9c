import { statOf } from "../process/paths.ts";
import { prepareCaches } from "./caches.ts";
import { prepareLogin } from "./login.ts";
import { type Access, accessAt, type Policy, policyFor, type Rule, type Site } from "./policy.ts";
import type { Confined, Confinement, Sandbox } from "./sandbox.ts";

/** No `--new-session`: `runProcess` has already left the terminal's, and follows the process group. */
export const ISOLATION: readonly string[] = [
  ...["--unshare-user", "--unshare-pid", "--unshare-ipc", "--die-with-parent", "--cap-drop", "ALL"],
  ...["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"],
];

export function createBubblewrap(program: string, site: Site): Sandbox {
  async function confine(confinement: Confinement): Promise<Confined> {
    const { argv, env, directory, login } = confinement;
    const cacheVariables = prepareCaches(site.cache, confinement);
    const restoreLogin = login && prepareLogin(login);
    return {
      argv: [program, ...ISOLATION, ...mountsFor(policyFor(site, confinement)), "--chdir", directory, "--", ...argv],
      env: { ...env, ...cacheVariables, TMPDIR: "/tmp" },
      release: async () => restoreLogin?.(),
    };
  }
  return { kind: "bubblewrap", confine };
}

function mountsFor({ rules, links }: Policy): string[] {
  const made: Rule[] = [];
  const mounts: string[] = [];
  const closing: string[] = [];
  for (const { path, access } of rules) {
    const around = accessAt(made, path);
    const isFolder = statOf(path)?.isDirectory();
    if (access === around) continue;
    if (access === "read") mounts.push("--ro-bind-try", path, path);
    else if (access === "write") mounts.push("--bind", path, path);
    else if (isFolder) mounts.push("--tmpfs", path);
    else if (!isEmpty(around)) mounts.push("--ro-bind", "/dev/null", path);
    if (access === "hidden" && isFolder) closing.push("--remount-ro", path);
    made.push({ path, access });
  }
  // HOME and TMPDIR must exist, also where they lie in a folder that is blank already.
  const folders = rules.filter(({ path, access }) => access === "blank" && statOf(path)?.isDirectory());
  const lost = links.filter(({ path }) => isEmpty(accessAt(made, path)));
  return [
    ...mounts,
    ...folders.flatMap(({ path }) => ["--dir", path]),
    ...lost.flatMap(({ path, target }) => ["--symlink", target, path]),
    ...closing,
  ];
}

function isEmpty(access: Access): boolean {
  return access === "blank" || access === "hidden";
}
