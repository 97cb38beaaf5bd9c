import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";

// A global install from a git URL runs `prepare` without the devDependencies, and so without the bundler.
if (!existsSync("node_modules/vite")) {
  const { status } = spawnSync(process.execPath, ["scripts/install.js", "."], { stdio: "inherit" });
  if (status !== 0) process.exit(1);
}

await import("./build.js");
