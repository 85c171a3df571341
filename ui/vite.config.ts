// biome-ignore lint/correctness/noNodejsModules: this file is for the build
import { fileURLToPath } from "node:url";
import { defineConfig } from "vite";

export default defineConfig({
  logLevel: "warn",
  // Relative URLs, because a proxy may serve the console under a path.
  base: "./",
  build: {
    outDir: "../dist/ui",
    emptyOutDir: true,
    // The page's Content Security Policy allows no inline font or script.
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
      // Libraries have directives for server rendering, which is not used here.
      checks: { moduleLevelDirective: false },
    },
    license: { fileName: "licenses.md" },
  },
});
