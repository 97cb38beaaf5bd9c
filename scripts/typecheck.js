// Runs TypeScript 7, the native compiler. dependency-cruiser needs version 6 as a library, and both install a `tsc`.
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

const tsc = fileURLToPath(new URL("bin/tsc", import.meta.resolve("@typescript/native/package.json")));

for (const project of [".", "web"]) {
  // With more threads, each works out the same types again.
  const { status } = spawnSync(process.execPath, [tsc, "--project", project, "--singleThreaded"], { stdio: "inherit" });
  if (status !== 0) process.exit(1);
}
