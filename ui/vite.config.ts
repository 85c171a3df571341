import { defineConfig } from "vite";

export default defineConfig({
  logLevel: "warn",
  build: {
    outDir: "../dist/ui",
    emptyOutDir: true,
    // The page's policy allows no inline font or script.
    assetsInlineLimit: 0,
    modulePreload: false,
    // The first versions with light-dark() and AbortSignal.any.
    target: ["chrome123", "firefox124", "safari17.5"],
    // It is served from this machine, so its size costs little.
    chunkSizeWarningLimit: 2000,
    reportCompressedSize: false,
    // Libraries mark their modules for server rendering, which there is none of here.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
    license: { fileName: "licenses.md" },
  },
});
