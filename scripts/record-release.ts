// Builds a released commit, and records in test/compatibility/format-N what it stores and what it offers.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { MAKERS } from "../test/compatibility/make-state.ts";
import { observeInterface } from "../test/compatibility/observe-interface.ts";
import { printAll } from "../test/compatibility/printed.ts";
import { createSite, here, TODAY } from "../test/compatibility/site.ts";
import { jsonLines, saveSnapshot } from "../test/compatibility/snapshot.ts";

const USAGE = "Usage: npm run record-release -- --format N (--commit COMMIT | --built FOLDER)";

function build(commit: string): string {
  const folder = mkdtempSync(join(tmpdir(), "hydraflow-release-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  const run = (program: string, ...args: string[]) => execFileSync(program, args, { cwd: folder, stdio: "inherit" });
  run("git", "clone", "--quiet", "--shared", "--no-checkout", TODAY, ".");
  run("git", "checkout", "--quiet", "--detach", commit);
  run("npm", "ci");
  run("npm", "run", "build");
  return folder;
}

async function recordState(root: string, to: string): Promise<void> {
  for (const { name, forge, make } of MAKERS) {
    console.log(`Recording the ${name} site.`);
    const site = await createSite(root, forge);
    try {
      await make(site);
      const printed = await printAll(site, await site.status(), Date.now());
      saveSnapshot(site, join(to, name));
      writeFileSync(join(to, name, "printed.json"), jsonLines(printed));
    } finally {
      await site.close();
    }
  }
}

async function recordInterface(root: string, to: string): Promise<void> {
  console.log("Recording the interface.");
  const { facts, rules } = await observeInterface(root);
  writeFileSync(join(to, "interface.txt"), `${facts.join("\n")}\n`);
  writeFileSync(join(to, "schemas.json"), jsonLines(rules));
}

const text = { type: "string" } as const;
const { format = "", commit, built } = parseArgs({ options: { format: text, commit: text, built: text } }).values;
if (!/^\d+$/.test(format) || !commit === !built) {
  console.error(USAGE);
  process.exit(2);
}
const to = here(`format-${format}`);
if (existsSync(to)) {
  console.error(`${to} exists. Give the next number, or delete it to record that release again.`);
  process.exit(2);
}
const root = commit ? build(commit) : resolve(built ?? "");
mkdirSync(to);
await recordInterface(root, to);
await recordState(root, to);
