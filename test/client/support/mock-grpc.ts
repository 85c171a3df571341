import { promisify } from "node:util";
import { Metadata, Server, ServerCredentials, status } from "@grpc/grpc-js";
import { onTestFinished } from "vitest";
import { definitionOf, encodeResponse } from "../../../src/net/grpc/codecs.ts";
import { METHOD_NAMES } from "../../../src/protocol/methods.ts";
import { connected } from "./clients.ts";

const same = (bytes) => bytes;

export function grpcCard(url) {
  const supportedInterfaces = [{ url, protocolBinding: "GRPC", protocolVersion: "1.0" }];
  return { name: "Mock", supportedInterfaces, capabilities: { streaming: true } };
}

/** Like `mockAgent`, on gRPC. */
export async function mockGrpc(handle, options = {}) {
  const server = new Server();
  const calls = [];
  for (const method of METHOD_NAMES) {
    const begin = (stream) => {
      const call = {
        method,
        nth: calls.filter((other) => other.method === method).length + 1,
        headers: stream.metadata.getMap(),
        closed: false,
        stream,
        events(...events) {
          for (const event of events) stream.write(encodeResponse(method, event));
          return call;
        },
        result: (result) => call.events(result).stream.end(),
        fail(name, details = "No", trailers = {}) {
          const metadata = new Metadata();
          for (const [key, value] of Object.entries(trailers)) metadata.set(key, value);
          stream.emit("error", { code: status[name], details, metadata });
        },
      };
      stream.on("cancelled", () => {
        call.closed = true;
      });
      calls.push(call);
      handle(call);
    };
    server.register(definitionOf(method).path, begin, same, same, "serverStream");
  }
  const port = await promisify(server.bindAsync.bind(server))("127.0.0.1:0", ServerCredentials.createInsecure());
  onTestFinished(() => server.forceShutdown());
  return { port, calls, client: await connected(grpcCard(`127.0.0.1:${port}`), options) };
}
