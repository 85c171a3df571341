/**
 * One agent, on every kind of server. It replies to "hello", asks a question on "ask", ends badly on "fail" and
 * "reject", streams the script's chunks on "stream", and otherwise delivers the parts that it was sent.
 */
import { defineAgent, Failed, Rejected } from "errand";
import { gate, serveForTest } from "../../support/server.ts";
import { connected } from "./clients.ts";
import { serveOfficial, serveOfficial03 } from "./official.ts";

/** By default the chunks are "North" and, once `open` is called, "wind". */
export function newScript(chunks = undefined) {
  const { open, opened } = gate();
  async function* northWind() {
    yield "North";
    await opened;
    yield "wind";
  }
  return { open, opened, chunks: chunks ?? northWind };
}

export function clerk(script = newScript(), definition = {}) {
  return defineAgent({
    name: "Clerk",
    description: "Does as the test says",
    extendedCard: { description: "For friends" },
    reply: ({ text }) => (text === "hello" ? "Hello to you" : undefined),
    async run(task) {
      const { text, message } = task.input;
      if (text === "ask") return `To ${(await task.ask("depot", "Which depot?")).text}`;
      if (text === "reject") throw new Rejected("Not today");
      if (text === "fail") throw new Failed("Out of stock");
      if (text !== "stream") return message.parts;
      await task.artifact("result", script.chunks);
    },
    ...definition,
  });
}

/** Lets a server notify a receiver on loopback, and hardly wait between attempts. */
export const PUSHING = { allowOutbound: ["127.0.0.1"], push: { backoff: "20ms" } };

export const ROUTES = [
  { route: "JSON-RPC", options: { transport: "jsonrpc" } },
  { route: "REST", options: { transport: "rest" } },
  { route: "gRPC", options: { transport: "grpc" } },
  { route: "JSON-RPC 0.3", options: { a2aVersion: "0.3" } },
];

function peer(server, serve, { route, options }) {
  return {
    name: `${server} on ${route}`,
    official: server !== "Errand",
    old: route.endsWith("0.3"),
    options,
    serve,
    async start(more = {}) {
      const script = newScript();
      const { url } = await serve(script);
      return { url, open: script.open, client: await connected(url, { ...options, ...more }) };
    },
  };
}

export const PEERS = [
  ...ROUTES.map((route) =>
    peer("Errand", (script) => serveForTest(clerk(script), { ...PUSHING, allowAnonymous: true }), route),
  ),
  ...ROUTES.slice(0, 3).map((route) => peer("the SDK 1.3", serveOfficial, route)),
  peer("the SDK 0.3", serveOfficial03, { route: "JSON-RPC 0.3", options: {} }),
];
