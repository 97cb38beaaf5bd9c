import { statOf } from "../process/paths.ts";
import { prepareCaches } from "./caches.ts";
import { prepareLogin } from "./login.ts";
import { type Access, accessAt, type Policy, type ProjectPaths, policyFor, type Rule } from "./policy.ts";
import type { Confined, Confinement, Sandbox } from "./sandbox.ts";

/** No `--new-session`: `runProcess` has already detached from the terminal, and tracks the process group. */
export const ISOLATION: readonly string[] = [
  ...["--unshare-user", "--unshare-pid", "--unshare-ipc", "--die-with-parent", "--cap-drop", "ALL"],
  ...["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"],
];

export function createBubblewrap(program: string, projectPaths: ProjectPaths): Sandbox {
  async function confine(confinement: Confinement): Promise<Confined> {
    const { argv, env, directory, login } = confinement;
    const cacheVariables = prepareCaches(projectPaths.cache, confinement);
    const restoreLogin = login && prepareLogin(login);
    return {
      argv: [
        program,
        ...ISOLATION,
        ...mountsFor(policyFor(projectPaths, confinement)),
        "--chdir",
        directory,
        "--",
        ...argv,
      ],
      env: { ...env, ...cacheVariables, TMPDIR: "/tmp" },
      release: async () => restoreLogin?.(),
    };
  }
  return { kind: "bubblewrap", confine };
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
