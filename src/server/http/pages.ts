/** Serves the built browser apps, with a Content Security Policy that allows only this origin. */
import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { serveStatic } from "@hono/node-server/serve-static";
import { Hono } from "hono";
import { NONCE, secureHeaders } from "hono/secure-headers";

/** This path works from `src/` and from `dist/`. A bundler would try to resolve `new URL(…)` as a file. */
const BUILT = join(dirname(fileURLToPath(import.meta.url)), "../../../dist/ui");

export const policy = secureHeaders({
  strictTransportSecurity: false,
  xFrameOptions: "DENY",
  contentSecurityPolicy: {
    defaultSrc: ["'none'"],
    scriptSrc: ["'self'"],
    // The editor adds its styles when it starts.
    styleSrc: ["'self'", NONCE],
    imgSrc: ["'self'", "data:"],
    fontSrc: ["'self'"],
    connectSrc: ["'self'"],
    baseUri: ["'none'"],
    formAction: ["'none'"],
    frameAncestors: ["'none'"],
  },
});

export function pages(entry: string): Hono {
  return new Hono()
    .get("/", async (context) => {
      const page = await readFile(join(BUILT, entry), "utf8");
      context.header("cache-control", "no-store");
      return context.html(page.replace("STYLE_NONCE", context.get("secureHeadersNonce") ?? ""));
    })
    .get("/assets/*", serveStatic({ root: BUILT }));
}
