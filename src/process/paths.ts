import { accessSync, constants, readFileSync, readlinkSync, type Stats, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import type { Environment } from "./environment.ts";

const MAX_LINKS = 40;

export interface Link {
  path: string;
  target: string;
}

/** The real path, and the symbolic links followed to reach it. The path need not exist. */
export function resolveLinks(path: string): { real: string; links: Link[] } {
  const links: Link[] = [];
  const follow = (at: string): string => {
    if (at === "/") return at;
    const here = join(follow(dirname(at)), basename(at));
    const target = links.length < MAX_LINKS ? linkTarget(here) : undefined;
    if (target === undefined) return here;
    links.push({ path: here, target });
    return follow(resolve(dirname(here), target));
  };
  return { real: follow(resolve(path)), links };
}

export function userHome(env: Environment): string {
  return env.HOME || homedir();
}

/** Puts the home folder in place of a leading `~`. */
export function expandHome(path: string, home: string): string {
  return path.replace(/^~(?=$|\/)/, () => home);
}

export function linkTarget(path: string): string | undefined {
  try {
    return readlinkSync(path);
  } catch {
    return undefined;
  }
}

/** Undefined if the path is missing or inaccessible. */
export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** A folder counts as within itself. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder === "/" ? folder : `${folder}/`);
}

/** Nearest first, without the root. */
export function foldersAbove(path: string): string[] {
  const parent = dirname(path);
  return parent === "/" ? [] : [parent, ...foldersAbove(parent)];
}

/** The absolute entries of PATH. Relative ones depend on the working directory. */
export function searchFolders(searchPath: string | undefined): string[] {
  return (searchPath ?? "").split(delimiter).filter(isAbsolute);
}

export function findOnPath(name: string, searchPath: string | undefined): string | undefined {
  return searchFolders(searchPath)
    .map((folder) => join(folder, name))
    .find(isExecutable);
}

/** Finds a program as a shell would, without running it. A relative path starts at `root`. */
export function findProgram(name: string, root: string, env: Environment): string | undefined {
  const folders = name.includes("/") ? [root] : (env.PATH?.split(delimiter) ?? []);
  return folders.map((folder) => resolve(root, folder, name)).find(isExecutable);
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

export function readIfPresent(file: string): string | undefined {
  try {
    return readFileSync(file, "utf8");
  } catch (error) {
    if (error instanceof Error && "code" in error && error.code === "ENOENT") return undefined;
    throw error;
  }
}

/** Undefined if the file cannot be read, for whatever reason. */
export function readIfPossible(file: string): string | undefined {
  try {
    return readFileSync(file, "utf8");
  } catch {
    return undefined;
  }
}
