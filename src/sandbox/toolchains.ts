import { readdirSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import type { Environment } from "../process/environment.ts";
import { findOnPath, foldersAbove, resolveLinks, searchFolders, statOf } from "../process/paths.ts";

/** What a toolchain keeps beside its `bin`. The rest stays out, since tools such as cargo keep their tokens there. */
const TOOLCHAIN_ENTRIES = [
  ...["bin", "lib", "lib64", "libexec", "include", "share", "ssl", "pyvenv.cfg"],
  ...["versions", "version", "installs", "plugins", "tools"], // Version managers.
  ...["pkg", "src", "go.env", "VERSION", "conf", "release"], // Go and Java.
];

export interface Visibility {
  /** Whether the sandbox hides this path by default, and may expose it. */
  isHidden(path: string): boolean;
  /** Whether this folder holds more than one program's files, as HOME and the checkout do. */
  isShared(folder: string): boolean;
}

/** The hidden paths that the tools on PATH, the program and the files in its arguments need in order to run. */
export function installedPaths(argv: readonly string[], env: Environment, visibility: Visibility): string[] {
  const { isHidden, isShared } = visibility;
  const found = new Set<string>();
  const searched = new Set<string>();

  function addTools(folder: string): void {
    found.add(folder);
    const { real } = resolveLinks(folder);
    if (searched.has(real) || !isHidden(real) || isShared(real) || !statOf(real)?.isDirectory()) return;
    searched.add(real);
    const prefix = dirname(real);
    if (isBin(real)) for (const part of isShared(prefix) ? ["lib"] : TOOLCHAIN_ENTRIES) found.add(join(prefix, part));
    for (const link of linksIn(real)) addProgram(link);
  }

  function addProgram(file: string): void {
    if (!statOf(file)?.isFile()) return;
    found.add(file);
    const { real } = resolveLinks(file);
    if (!isHidden(real)) return;
    const above = foldersAbove(real);
    const modules = above.findLast((folder) => basename(folder) === "node_modules");
    if (modules) found.add(modules);
    else if (isBin(dirname(real))) addTools(dirname(real));
    const own = modules ? undefined : above.find((folder) => statOf(join(folder, "package.json")));
    if (own) found.add(isShared(own) ? join(own, "node_modules") : own);
  }

  for (const folder of searchFolders(env.PATH)) addTools(folder);
  const [program = ""] = argv;
  const onPath = program.includes("/") ? undefined : findOnPath(program, env.PATH);
  for (const file of [...(onPath ? [onPath] : []), ...argv.filter(isAbsolute)]) addProgram(file);
  return [...found].filter((path) => statOf(path) && !isShared(resolveLinks(path).real));
}

function isBin(folder: string): boolean {
  return ["bin", "shims"].includes(basename(folder));
}

function linksIn(folder: string): string[] {
  try {
    const entries = readdirSync(folder, { withFileTypes: true });
    return entries.filter((entry) => entry.isSymbolicLink()).map(({ name }) => join(folder, name));
  } catch {
    return []; // PATH may name a folder that we cannot list.
  }
}
