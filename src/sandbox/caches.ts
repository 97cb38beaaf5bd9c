import { lstatSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import type { Confinement } from "./sandbox.ts";

/** Agents and checks have a cache each. They share only npm's downloads, which it verifies against the lock file. */
export function cachesOf(root: string, { inCheck }: Confinement): { own: string; npmDownloads: string } {
  return { own: join(root, inCheck ? "checks" : "agents"), npmDownloads: join(root, "npm-downloads") };
}

/** Creates the caches, and returns the variables that point tools at them. pip, uv, Go and Yarn use XDG_CACHE_HOME. */
export function prepareCaches(root: string, confinement: Confinement): Record<string, string> {
  const { own, npmDownloads } = cachesOf(root, confinement);
  for (const folder of [own, npmDownloads]) mkdirSync(folder, { recursive: true });
  // At the top of the cache, since a program could replace any folder inside it with a link.
  const link = join(own, "_cacache");
  if (!lstatSync(link, { throwIfNoEntry: false })) symlinkSync("../npm-downloads", link);
  return {
    XDG_CACHE_HOME: own,
    npm_config_cache: own,
    CARGO_HOME: join(own, "cargo"),
    GOMODCACHE: join(own, "go-modules"),
    GRADLE_USER_HOME: join(own, "gradle"),
  };
}
