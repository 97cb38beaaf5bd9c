import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { expect, test } from "vitest";
import { scratchFolder } from "../support/git.ts";
import { simulate } from "./simulate.ts";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** Runs the command behind `npm run simulate` in that tree. */
function runSeeds(root: string, ...args: string[]) {
  const main = join(root, "test/simulation/main.ts");
  return execa(process.execPath, ["--import", "tsx", main, ...args], { cwd: root, reject: false });
}

test("the engine keeps its promises through a fixed set of seeds", async () => {
  const { stdout, exitCode } = await runSeeds(ROOT, "--seeds", "200");
  expect(stdout).toMatch(/^200 seeds passed and 0 failed, with \d\d+ merges\.$/);
  expect(exitCode).toBe(0);
});

test("a seed replays exactly", async () => {
  const traces: string[][] = [[], []];
  for (const trace of traces) await simulate(7, (line) => trace.push(line));
  expect(traces[0].length).toBeGreaterThan(20);
  expect(traces[1]).toEqual(traces[0]);
});

test.each([
  {
    safeguard: "merging only the commit that was reviewed",
    file: "src/pipeline/stages/merge/merge.ts",
    code: "if (approved.commit === head) return true;",
    broken: "return true;",
    caught: "a commit was merged that no review approved",
  },
  {
    safeguard: "taking a finished run from the journal",
    file: "src/pipeline/step/create-step.ts",
    code: "earlier?.ok ? earlier : await",
    broken: "await",
    caught: "was repeated",
  },
  {
    safeguard: "looking for a comment whose reply was lost",
    file: "src/pipeline/sync/match-forge.ts",
    code: "own.get(key)?.id;",
    broken: "undefined;",
    caught: "a comment was posted twice",
  },
])("without $safeguard, the simulation fails", async ({ file, code, broken, caught }) => {
  const copy = scratchFolder();
  for (const path of ["src", "test/simulation", "package.json"])
    cpSync(join(ROOT, path), join(copy, path), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(copy, "node_modules"));
  const source = readFileSync(join(copy, file), "utf8");
  expect(source).toContain(code);
  writeFileSync(join(copy, file), source.replace(code, broken));

  const { stdout, exitCode } = await runSeeds(copy, "--seeds", "2000", "--bail");
  expect(stdout).toContain(caught);
  expect(exitCode).toBe(1);
});
