import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { isWithin } from "../process/paths.ts";
import { isOpen, type Policy } from "./policy.ts";

/**
 * Seatbelt cannot lay an empty folder over HOME, so a program gets another HOME. This fills it with links to what the
 * policy opens in the real one. `Library/Caches`, where tools on macOS keep their caches, leads to `cache`.
 */
export function fillScratchHome(scratch: string, home: string, { rules, links }: Policy, cache: string): void {
  const open = [...rules.filter(({ access }) => isOpen(access)), ...links].map(({ path }) => path);
  const wanted = [
    ...open.sort((one, other) => one.length - other.length).map((path) => ({ path, target: path })),
    { path: join(home, "Library", "Caches"), target: cache },
  ];
  const made: string[] = [];
  for (const { path, target } of wanted) {
    const overlaps = made.some((other) => isWithin(path, other) || isWithin(other, path));
    if (overlaps || path === home || !isWithin(path, home)) continue;
    const link = join(scratch, relative(home, path));
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(target, link);
    made.push(path);
  }
}
