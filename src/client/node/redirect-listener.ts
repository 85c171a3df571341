/** The loopback server that a browser is redirected to after sign-in (RFC 8252 §7.3). */
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { invalidOptions } from "../../protocol/errors.ts";
import type { RedirectListener } from "../platform.ts";

const HEADERS = { "content-type": "text/plain; charset=utf-8", "cache-control": "no-store", connection: "close" };

export async function listenForRedirect(uri: string, state: string): Promise<RedirectListener> {
  const own = new URL(uri);
  const server = createServer();
  const arrival = new Promise<string>((resolve) => {
    server.on("request", ({ url = "" }, response) => {
      const came = URL.canParse(url, uri) ? new URL(url, uri) : undefined;
      // Any web page can make a browser call this port, so a request without the right state must not end the sign-in.
      if (came?.pathname !== own.pathname || came.searchParams.get("state") !== state) {
        response.writeHead(404, HEADERS).end("No sign-in is waiting for this.\n");
        return;
      }
      const outcome = came.searchParams.has("code") ? "Errand has your answer" : "The sign-in did not succeed";
      response.on("close", () => resolve(came.href));
      response.writeHead(200, HEADERS).end(`${outcome}. You can close this page.\n`);
    });
  });
  const host = own.hostname === "localhost" ? "127.0.0.1" : own.hostname.replace(/^\[|\]$/g, "");
  await once(server.listen(Number(own.port), host), "listening").catch(({ code }: NodeJS.ErrnoException) => {
    const fix = "Free that port, or set oauth.redirectUri (--redirect-uri) to another.";
    throw invalidOptions(`Cannot listen at ${own.origin} for the sign-in (${code}). ${fix}`);
  });
  const { port } = server.address() as AddressInfo;
  return {
    // Providers compare the redirect URI as an exact string.
    uri: own.port ? uri : Object.assign(new URL(uri), { port }).href,
    arrival,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
