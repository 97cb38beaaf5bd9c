import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkCommands, checkCopiedFiles } from "../../../src/app/setup/doctor-commands.ts";
import { scratchFolder, writeFiles } from "../../support/git.ts";
import { contextOf, filesOf, pathWith, scripts } from "./support.ts";

const FILES = {
  "package.json": scripts({ test: "jest", all: "pnpm -r test", dev: "npm test -- --watch", none: "exit 1" }),
  Makefile: "test:\n\t-docker rm x\n\tgo test ./...\n",
  "bin/check.sh": "",
  "bin/plain.sh": "",
};

async function faults(settings: object) {
  const root = scratchFolder();
  writeFiles(root, { ...FILES, ".venv/bin/pytest": "" });
  for (const file of ["bin/check.sh", ".venv/bin/pytest"]) chmodSync(join(root, file), 0o755);
  const context = contextOf(root, settings, pathWith("npm", "npx", "make", "sh", "pip", "corepack", "chmod"));
  const found = await checkCommands({ ...context, files: async () => filesOf(FILES) });
  return found.filter(({ level }) => level !== "ok");
}

test.each([
  ["pnpm test", undefined, "pnpm"],
  ["CI=1 FOO='a b' pnpm test 2>&1 >log", undefined, "pnpm"],
  ["npm test && env -u X A=1 timeout 60 tox || exit 1", undefined, "tox"],
  ["(cd bin; echo 'a && b' | lint)", undefined, "lint"],
  ["npm test # no more\nsh -c 'cargo test'", undefined, "cargo"],
  ["bin/check.sh && tox", undefined, "tox"],
  ["npm run all", undefined, "pnpm"],
  ["make test", undefined, "go"],
  ["jest", "npm ci", "jest"],
  ["./gone.sh", "npm ci", "./gone.sh"],
  ["bin/plain.sh", undefined, "bin/plain.sh"],
  [".venv/bin/pytest", undefined, ".venv/bin/pytest"],
])("the check %j, after the setup %j, lacks %s", async (check_command, setup_command, program) => {
  expect(await faults({ check_command, setup_command })).toMatchObject([
    { level: "problem", subject: "check_command", detail: expect.stringContaining(`needs ${program},`) },
  ]);
});

test.each([
  ["set -e; export A=$(nowhere --x); cd bin && ./check.sh; [ -f x ] && : ; exit 0", undefined],
  ['A=1\nB="two words" npm test', undefined],
  ["npx eslint . && $RUNNER test", undefined],
  ["if command -v lint; then lint; fi; for f in a b; do echo $f; done", undefined],
  ["case $A in one|two) echo;; *) other;; esac", undefined],
  ["lint || true; npm test || { report; exit 1; }", undefined],
  ["both() { npm test; }; both", undefined],
  ["sh <<EOF\nanything at all\nEOF\nnpm test", undefined],
  [". .venv/bin/activate && pytest", undefined],
  ['PATH="$PWD/tools:$PATH" lint', undefined],
  ["pnpm test", "npm install -g pnpm && pnpm install"],
  ["pnpm test", "corepack enable"],
  ["pytest", "pip install -r requirements.txt"],
  ["lint", "bin/check.sh"],
  ["node_modules/.bin/jest", "npm ci"],
  ["./made.sh", "echo true > made.sh"],
  ["bin/plain.sh", "chmod +x bin/plain.sh"],
  ["npx jest --watchAll=false && npx vitest", undefined],
])("the check %j, after the setup %j, raises no alarm", async (check_command, setup_command) => {
  expect(await faults({ check_command, setup_command })).toEqual([]);
});

test("setup_command and teardown_command are read too, and a program is named once", async () => {
  const settings = { setup_command: "yarn", check_command: "yarn test", teardown_command: "docker compose down" };
  expect((await faults(settings)).map(({ subject }) => subject)).toEqual(["setup_command", "teardown_command"]);
});

test.each([
  ["npm run dev", "never ends"],
  ["npx tsc -w", "never ends"],
  ["npm run none", "only fails"],
])("the check %j cannot pass, as it %s", async (check_command, why) => {
  expect(await faults({ check_command })).toMatchObject([{ level: "warning", detail: expect.stringContaining(why) }]);
});

test("each file to copy that is missing is named", () => {
  const root = scratchFolder();
  writeFiles(root, { ".env.test": "" });
  expect(checkCopiedFiles(contextOf(root, { workspace: { copy_files: [".env.test", "certs"] } }))).toMatchObject([
    { level: "problem", subject: "workspace.copy_files", detail: expect.stringContaining("certs") },
  ]);
});

test("doctor names a test_command that cannot start, and a merge: proven that nothing could meet", async () => {
  const settings = { check_command: "npm test", test_command: "rspec {files}", merge: "proven", proof: "off" };
  expect((await faults(settings)).map(({ subject }) => subject)).toEqual(["merge", "test_command"]);
});
