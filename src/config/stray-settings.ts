import { existsSync, realpathSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { UsageError } from "../domain/errors.ts";
import { FILE, MISNAMED } from "./settings-file.ts";

/** Only the root's settings file is read. One in a subfolder is an error, since the user would expect it to apply. */
export function assertNoStraySettings(root: string, cwd: string): void {
  const start = realpathSync(cwd);
  const strays: string[] = [];
  for (let folder = start; folder.startsWith(root + sep); folder = dirname(folder)) {
    strays.push(...[FILE, ...MISNAMED].map((name) => join(folder, name)).filter((file) => existsSync(file)));
  }
  const [nearest] = strays;
  if (nearest === undefined) return;
  const read = join(root, FILE);
  throw new UsageError(
    `${strays.join(" and ")} would be ignored: settings are read from ${read} only. ` +
      `Pass --config ${relative(start, nearest)}, or move the settings there.`,
  );
}
