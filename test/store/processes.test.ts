import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { execa } from "execa";
import ts from "typescript";
import { expect, it, onTestFinished } from "vitest";
import { lockRun } from "../../src/store/run-lock.ts";
import { createStore } from "../../src/store/store.ts";
import { scratchFolder } from "../support/git.ts";
import { scratchDatabase } from "./scratch.ts";

/** Node 20 runs no TypeScript, so other processes get a compiled copy of the store. */
function compileStore() {
  const root = scratchFolder();
  writeFileSync(join(root, "package.json"), '{"type":"module"}');
  symlinkSync(resolve("node_modules"), join(root, "node_modules"));
  const compilerOptions = {
    target: ts.ScriptTarget.ES2023,
    module: ts.ModuleKind.ESNext,
    rewriteRelativeImportExtensions: true,
  };
  for (const folder of ["domain", "store"]) {
    mkdirSync(join(root, folder));
    for (const name of readdirSync(join("src", folder)).filter((name) => name.endsWith(".ts"))) {
      const { outputText } = ts.transpileModule(readFileSync(join("src", folder, name), "utf8"), { compilerOptions });
      writeFileSync(join(root, folder, name.replace(/ts$/, "js")), outputText);
    }
  }
  return root;
}

/** Resolves once the script has printed something. */
async function start(cwd: string, script: string) {
  const child = execa(process.execPath, ["--input-type=module", "-e", script], { cwd, reject: false });
  onTestFinished(() => void child.kill("SIGKILL"));
  await Promise.race([once(child.stdout, "data"), child]);
  return { child };
}

it("loses no write when several processes create and use the database at once", async () => {
  const root = compileStore();
  const script = `
    import { once } from "node:events";
    import { openDatabase } from "./store/database.js";
    import { createStore } from "./store/store.js";
    console.log("ready");
    await once(process.stdin, "data");
    const { transcripts } = createStore(await openDatabase("home/state.db"));
    for (let run = 0; run < 20; run++) await transcripts.append({ repo: "shop", number: 1 }, run, [{ kind: "note", text: "" }]);`;
  const started = await Promise.all([1, 2, 3, 4].map(() => start(root, script)));
  for (const { child } of started) child.stdin.end("go");
  for (const { child } of started) expect(await child).toMatchObject({ stderr: "", exitCode: 0 });
  const { transcripts } = createStore(await scratchDatabase(join(root, "home/state.db")));
  expect(await transcripts.read({ repo: "shop", number: 1 }, 0, 100)).toHaveLength(80);
});

it("refuses a second run by naming the first, until the first is dead", async () => {
  const root = compileStore();
  const home = join(root, "home");
  const { child } = await start(
    root,
    `import { lockRun } from "./store/run-lock.js";
    process.stdin.on("data", await lockRun("home"));
    console.log("locked");`,
  );
  await expect(lockRun(home)).rejects.toThrow(new RegExp(`pid ${child.pid}, since \\d{4}-`));
  child.kill("SIGKILL");
  await child;
  const release = await lockRun(home);
  await expect(lockRun(home)).rejects.toThrow(`pid ${process.pid}`);
  release();
  release();
  (await lockRun(home))();
});
