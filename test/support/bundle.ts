import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "vite";
import { scratchFolder } from "./git.ts";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/**
 * Makes a script of a TypeScript file, for another process, and returns its path. That starts and runs much faster
 * than under tsx. `edits` change source files on the way. All paths are from the project's root.
 */
export async function bundle(entry: string, edits: Record<string, (source: string) => string> = {}) {
  const outDir = scratchFolder();
  await build({
    ...{ root: ROOT, configFile: false, logLevel: "warn" },
    plugins: [{ name: "edits", enforce: "pre", transform: (source, id) => edits[id.slice(ROOT.length)]?.(source) }],
    ssr: { noExternal: ["kysely", "zod"] },
    build: {
      ...{ ssr: entry, outDir, emptyOutDir: false, target: "node20" },
      rolldownOptions: { output: { entryFileNames: "main.mjs", chunkFileNames: "[name]-[hash].mjs" } },
    },
  });
  symlinkSync(join(ROOT, "node_modules"), join(outDir, "node_modules"));
  return join(outDir, "main.mjs");
}
