import { defineConfig } from "vite";

export default defineConfig({
  logLevel: "warn",
  build: {
    outDir: "../dist/web",
    emptyOutDir: true,
    reportCompressedSize: false,
    // The content security policy allows no `data:` address.
    assetsInlineLimit: 0,
    // The licences of the bundled libraries ask that their notices go along.
    license: { fileName: "licenses.md" },
    rolldownOptions: {
      // Libraries declare "use client" for server-side React, which we don't use.
      onLog: (level, log, report) => (log.code === "MODULE_LEVEL_DIRECTIVE" ? undefined : report(level, log)),
    },
  },
});
