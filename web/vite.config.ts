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
      // Libraries say "use client" for React on a server, which there is none of here.
      onLog: (level, log, report) => (log.code === "MODULE_LEVEL_DIRECTIVE" ? undefined : report(level, log)),
    },
  },
});
