import { accessSync, constants, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import type { Environment } from "../process/environment.ts";

/** Where the program would be started from. It is looked for, never run. A relative path starts at `root`. */
export function findProgram(name: string, root: string, env: Environment): string | undefined {
  const folders = name.includes("/") ? [root] : (env.PATH?.split(delimiter) ?? []);
  return folders.map((folder) => resolve(root, folder, name)).find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
