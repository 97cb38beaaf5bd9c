import { chmodSync } from "node:fs";
import { build } from "vite";

// Under NODE_ENV=test or development, Vite would bundle React's slow debugging build.
process.env.NODE_ENV = "production";

await build({
  configFile: false,
  logLevel: "warn",
  // Every command loads these, and they come as hundreds of files. Bundling them halves the time to start.
  ssr: { noExternal: ["@exodus/bytes", "commander", "fastest-levenshtein", "kysely", "lru-cache", "yaml", "zod"] },
  build: {
    ssr: true,
    target: "node20",
    license: { fileName: "LICENSES.md" },
    rolldownOptions: {
      input: { "cli/main": "src/cli/main.ts", "demo/agent": "src/demo/agent.ts" },
      // As deep as the source files that find the package's root from their own address.
      output: { chunkFileNames: "chunks/[name]-[hash].js" },
    },
  },
});
await build({ root: "web" });

chmodSync("dist/cli/main.js", 0o755);
