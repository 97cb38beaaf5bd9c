import { chmodSync } from "node:fs";
import { build } from "vite";

// Under NODE_ENV=test or development, Vite would bundle React's slow debugging build.
process.env.NODE_ENV = "production";

await build({
  configFile: false,
  logLevel: "warn",
  // Most commands load these, and they come as hundreds of files. Bundling them halves the time to start.
  ssr: {
    noExternal: [
      "@exodus/bytes",
      "commander",
      "fastest-levenshtein",
      "hono",
      "kysely",
      "lru-cache",
      "picomatch",
      "yaml",
      "zod",
    ],
  },
  build: {
    ssr: true,
    target: "node20",
    license: { fileName: "LICENSES.md" },
    rolldownOptions: {
      input: { "cli/main": "src/cli/main.ts", "demo/agent": "src/demo/agent.ts" },
      output: {
        // As deep as the source files that find the package's root from their own address.
        chunkFileNames: "chunks/[name]-[hash].js",
        // Node would read through them at every start.
        comments: { legal: true, jsdoc: false, annotation: false },
      },
    },
  },
});
await build({ root: "web" });

chmodSync("dist/cli/main.js", 0o755);
