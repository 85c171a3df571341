import { once } from "node:events";
import { createServer as createHttpServer } from "node:http";
import { connect, createServer } from "node:net";
import { createServer as createTlsServer } from "node:tls";
import { onTestFinished } from "vitest";

/** Puts a server, or an HTTP handler, on a free loopback port until the test ends. */
export async function listen(given) {
  const server = typeof given === "function" ? createHttpServer(given) : given;
  const sockets = new Set();
  server.on("connection", (socket) => {
    sockets.add(socket);
    socket.on("error", () => {}).on("close", () => sockets.delete(socket));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  const cutAll = () => {
    for (const socket of sockets) socket.destroy();
  };
  const close = () => {
    cutAll();
    return new Promise((resolve) => server.close(resolve));
  };
  onTestFinished(close);
  return { server, port, url: `http://127.0.0.1:${port}`, cutAll, close };
}

/** Numbers from 0 up to 1, the same for the same seed. */
export function seeded(seed) {
  let state = Math.imul(seed, 2654435761) >>> 0;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

/**
 * Passes bytes on to the loopback port `target`, which may be changed. Each connection is cut once `allowance()` bytes
 * have gone through it, in either direction. With `tls` it ends TLS for the server behind it.
 */
export async function relay({ target = 0, allowance = () => Infinity, tls = undefined } = {}) {
  const state = { target, cuts: 0 };
  const pass = (near) => {
    const far = connect({ port: state.target, host: "127.0.0.1", noDelay: true });
    let left = allowance();
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      from.on("error", () => {}).on("close", () => to.destroySoon());
      from.on("data", (bytes) => {
        if (left < 0) return;
        to.write(bytes.subarray(0, Math.min(left, bytes.length)));
        left -= bytes.length;
        if (left >= 0) return;
        state.cuts++;
        from.destroy();
      });
    }
  };
  const { port, cutAll } = await listen(tls ? createTlsServer(tls, pass) : createServer({ noDelay: true }, pass));
  return Object.assign(state, { port, cutAll });
}
