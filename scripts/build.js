import { spawnSync } from "node:child_process";
import { chmodSync } from "node:fs";

const compiler = "node_modules/typescript/bin/tsc";
const { status } = spawnSync(process.execPath, [compiler, "-p", "tsconfig.build.json"], { stdio: "inherit" });
if (status !== 0) process.exit(1);

chmodSync("dist/cli/main.js", 0o755);
