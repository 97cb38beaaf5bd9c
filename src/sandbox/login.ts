import { lstatSync, mkdirSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, extname } from "node:path";
import { isWithin, linkTarget, statOf } from "../process/paths.ts";
import type { Login } from "./sandbox.ts";

/**
 * Only existing paths can be mounted, so this creates the login's folders, and an empty placeholder for each setting
 * that the agent could otherwise create. Placeholders are never removed, since concurrent runs rely on them. A symbolic
 * link cannot be made read-only, so the function returned restores any that the agent replaced.
 */
export function prepareLogin({ writable, readOnly }: Login): () => void {
  for (const path of writable) if (!isFileName(path) && !isPresent(path)) makeFolder(path);
  const exposed = readOnly.filter((path) => writable.some((folder) => isWithin(path, folder)));
  for (const path of exposed.filter((each) => !isPresent(each))) {
    makeFolder(isFileName(path) ? dirname(path) : path);
    if (!statOf(path)) writeFileSync(path, /\.jsonc?$/.test(path) ? "{}\n" : "", { mode: 0o600 });
  }

  const links = exposed.map((path) => ({ path, target: linkTarget(path) }));
  return (): void => {
    for (const { path, target } of links) {
      if (target === undefined || linkTarget(path) === target) continue;
      // The user may have made this change, so it is set aside and not deleted.
      if (isPresent(path)) renameSync(path, `${path}.replaced-${Date.now()}`);
      symlinkSync(target, path);
    }
  };
}

function isFileName(path: string): boolean {
  return extname(path) !== "" || basename(path) === ".env";
}

function isPresent(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}

function makeFolder(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
}
