import { request } from "node:http";
import { text } from "node:stream/consumers";
import { expect } from "vitest";
import { listen } from "../client/support/sockets.ts";
import { recordsIn } from "../support/stores.ts";

/**
 * Stands between a parent and its child, whose loopback `port` may be set later. It keeps each JSON-RPC call, and cuts
 * every connection while it is `down`.
 */
export async function wire(port = 0) {
  const state = { port, down: false, calls: [], open: () => state.calls.filter(({ closed }) => !closed) };
  const holds = new Set();
  const { url, cutAll } = await listen(async (near, response) => {
    const body = await text(near).catch(() => "");
    const { method, params } = near.url.endsWith("/rpc") && body ? JSON.parse(body) : {};
    const call = { method, params, body, headers: near.headers, closed: false };
    response.on("close", () => Object.assign(call, { closed: true }));
    if (method) state.calls.push(call);
    if (state.down) return response.destroy();
    const hold = method && [...holds].find(({ matches }) => matches(call));
    holds.delete(hold);
    if (hold?.what === "request" && !(await hold.reach())) return response.destroy();
    const far = request({
      host: "127.0.0.1",
      port: state.port,
      path: near.url,
      method: near.method,
      agent: false,
      headers: near.headers,
    });
    far.on("error", () => {
      hold?.passed.resolve();
      response.destroy();
    });
    far.on("response", async (reply) => {
      reply.on("error", () => response.destroy());
      // A stream's head may come before its task is stored.
      await new Promise((resolve) => reply.once("readable", resolve).once("close", resolve));
      hold?.passed.resolve();
      if ((hold?.what === "reply" && !(await hold.reach())) || call.closed) {
        far.destroy();
        return response.destroy();
      }
      response.on("close", () => far.destroy());
      reply.pipe(response.writeHead(reply.statusCode, reply.headers));
    });
    far.end(body);
  });

  /** Stops the next call that matches: its "request" before the child has it, or its "reply" before the parent has. */
  const hold = (what, matches) => {
    const [reached, fate, passed] = [deferred(), deferred(), deferred()];
    const reach = () => {
      reached.resolve();
      return fate.promise;
    };
    holds.add({ what, matches, reach, passed });
    return {
      reached: reached.promise,
      lose: () => fate.resolve(false),
      deliver() {
        fate.resolve(true);
        return passed.promise;
      },
    };
  };
  const count = (method) => state.calls.filter((call) => call.method === method).length;
  return Object.assign(state, { url, cutAll, hold, count });
}

function deferred() {
  let resolve;
  const promise = new Promise((given) => {
    resolve = given;
  });
  return { promise, resolve };
}

export const isFirstMessage = ({ params }) => params.message !== undefined && !params.message.taskId;
export const isAnswer = ({ params }) => Boolean(params.message?.taskId);
export const isCancel = ({ method }) => method === "CancelTask";

export const childrenIn = async (store) => (await recordsIn(store)).flatMap(({ children }) => children);

/** Polls what `read` makes of the children. */
export const pollChildren = (store, read) => expect.poll(async () => read(await childrenIn(store)), { interval: 25 });

/** Resolves once no child is still to be synced. */
export const settled = (store) =>
  pollChildren(store, (children) => children.filter(({ closed }) => !closed)).toEqual([]);
