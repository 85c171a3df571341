// biome-ignore lint/correctness/noNodejsModules: this file is for the build
import { fileURLToPath } from "node:url";
import { defineConfig } from "vite";

export default defineConfig({
  logLevel: "warn",
  // The console may be served under a path of a proxy.
  base: "./",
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
    rolldownOptions: {
      input: ["index.html", "console.html"].map((page) => fileURLToPath(new URL(page, import.meta.url))),
      output: { chunkFileNames: "assets/shared-[hash].js" },
      // Libraries mark their modules for server rendering, which there is none of here.
      checks: { moduleLevelDirective: false },
    },
    license: { fileName: "licenses.md" },
  },
});
