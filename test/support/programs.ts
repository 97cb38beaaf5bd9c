import { accessSync, constants, existsSync, readdirSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";

const CACHE = fileURLToPath(new URL("../../.cache/programs", import.meta.url));

/**
 * Flags for Node. In a process that lives for a second or two, the optimising compilers cost more than they save,
 * and there is little need to collect garbage.
 */
export const SHORT_LIVED = ["--no-opt", "--liftoff-only", "--min-semi-space-size=16", "--initial-old-space-size=128"];

export interface Program {
  command: string;
  /** Its package on conda-forge, with a version if need be. Without one, it must be on PATH. */
  conda?: string;
  /** Where Debian keeps it off PATH, in a folder for each version. */
  versionsIn?: string;
}

export const ACTIONLINT: Program = { command: "actionlint", conda: "actionlint" };
export const BUBBLEWRAP: Program = { command: "bwrap", conda: "bubblewrap" };
export const GITEA: Program = { command: "gitea", conda: "gitea=1.25" };
export const GIT_LFS: Program = { command: "git-lfs", conda: "git-lfs" };
export const POSTGRES: Program = { command: "postgres", conda: "postgresql", versionsIn: "/usr/lib/postgresql" };
export const CHROMIUM: Program = { command: "chromium" };
const HEADLESS_SHELL: Program = { command: "chromium-headless-shell" };

function findIn(folders: string[], command: string) {
  return folders
    .map((folder) => join(folder, command))
    .find((file) => {
      try {
        accessSync(file, constants.X_OK);
        return true;
      } catch {
        return false;
      }
    });
}

const searchPath = () => (process.env.PATH ?? "").split(delimiter).filter(Boolean);

/** The program's file, from PATH or from an earlier fetch. */
export function findProgram({ command, versionsIn }: Program) {
  const versions =
    versionsIn && existsSync(versionsIn) ? readdirSync(versionsIn).map((name) => join(versionsIn, name, "bin")) : [];
  return findIn([...searchPath(), ...versions, join(CACHE, command, "bin")], command);
}

/** For the dashboard's tests. The shell is Chromium's engine without its windows, and takes a third of the CPU time. */
export const BROWSER = findProgram(HEADLESS_SHELL) ? HEADLESS_SHELL : CHROMIUM;

/** PATH, with the program's folder at its end. */
export function pathWith(program: Program) {
  return [...searchPath(), dirname(findProgram(program) ?? "/")].join(delimiter);
}

/** Fetches the program unless it is here already. Returns why it cannot be had, or nothing. */
export async function provide(program: Program) {
  if (findProgram(program)) return undefined;
  if (!program.conda) return `${program.command} is not on PATH`;
  const micromamba = findIn(searchPath(), "micromamba");
  if (!micromamba) return `neither ${program.command} nor micromamba is on PATH`;
  const prefix = join(CACHE, program.command);
  const args = ["create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"];
  const { stderr } = await execa(micromamba, [...args, program.conda], { reject: false, timeout: 600_000 });
  return findProgram(program) ? undefined : `micromamba could not fetch ${program.conda}: ${stderr}`;
}
