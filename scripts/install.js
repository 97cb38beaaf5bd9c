// Installs the packages of each folder given, unless they already match its lock file.
// It runs on a fresh clone, so it can use nothing but Node and npm.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

function packagesIn(lockFile) {
  return existsSync(lockFile) ? JSON.parse(readFileSync(lockFile, "utf8")).packages : {};
}

function isInstalled(folder) {
  const wanted = packagesIn(join(folder, "package-lock.json"));
  const present = packagesIn(join(folder, "node_modules", ".package-lock.json"));
  return Object.entries(wanted).every(([path, { version, optional }]) => {
    if (path === "") return true;
    // An optional package is absent when it is for another platform.
    return path in present ? present[path].version === version : optional;
  });
}

function install(folder) {
  console.error(`Installing packages in ${folder === "." ? "the project" : folder}...`);
  // The flags undo what an outer `npm install --global` or NODE_ENV=production would hand down.
  const flags = ["--global=false", "--include=dev", "--no-audit", "--no-fund", "--loglevel=error"];
  // The root's own `prepare` would call this script again, and none of its packages needs an install script.
  if (folder === ".") flags.push("--ignore-scripts");
  const { status, error } = spawnSync("npm", ["ci", ...flags], { cwd: folder, stdio: ["ignore", 2, 2] });
  if (error) console.error(`Could not start npm: ${error.message}`);
  if (status !== 0) process.exit(1);
}

for (const folder of process.argv.slice(2)) {
  if (!isInstalled(folder)) install(folder);
}
