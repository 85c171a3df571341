/** The gRPC binding (§10). */

import { once } from "node:events";
import { promisify } from "node:util";
import { Metadata, Server, type ServerUnaryCall, type ServerWritableStream, type sendUnaryData } from "@grpc/grpc-js";
import { noMemory } from "../../engine/memory/budget.ts";
import { maxMemoryFor, memoryFor } from "../../engine/memory/estimates.ts";
import { authority } from "../../net/addresses.ts";
import { decodeRequest, definitionOf, encodeResponse } from "../../net/grpc/codecs.ts";
import { toGrpcStatus } from "../../net/grpc/status.ts";
import { within } from "../../net/timeout.ts";
import { METHOD_NAMES, type Method } from "../../protocol/methods.ts";
import { readTraceContext } from "../../telemetry/trace-context.ts";
import { hostCheckFor } from "../exposure.ts";
import { CLOSE_WAIT_MS, cannotListen, type Listener, REQUEST_TIMEOUT_FACTOR } from "../listener.ts";
import type { Settings } from "../options-schema.ts";
import { RequestMemory } from "../request-memory.ts";
import type { Outgoing, Service } from "../service.ts";
import type { Tls } from "../tls.ts";
import { credentialsOf, serverCredentials } from "./credentials.ts";
import { endLateRequests } from "./late-requests.ts";

type UnaryCall = ServerUnaryCall<Buffer, Buffer>;
type StreamCall = ServerWritableStream<Buffer, Buffer>;

const passBytes = (bytes: Buffer): Buffer => bytes;

export async function listenGrpc(
  { service, settings }: { service: Service; settings: Settings },
  port: number,
  tls?: Tls,
): Promise<Listener> {
  const checkHost = hostCheckFor(settings);
  /** The handlers take and give bytes, so that a request which does not decode gets a proper error. */
  const begin = async (
    method: Method,
    call: UnaryCall | StreamCall,
  ): Promise<[Outgoing, AbortSignal, RequestMemory]> => {
    const header = (name: string): string | undefined => call.metadata.get(name).join(",") || undefined;
    checkHost?.(call.getHost(), header);
    const gone = new AbortController();
    const memory = new RequestMemory();
    // The library emits this whenever a call is over, also after its response has been sent.
    call.once("cancelled", () => {
      gone.abort(null);
      memory.close();
    });
    const caller = await service.admit(credentialsOf(call));
    memory.countAgainst(caller);
    // The request is in memory already, so it must not wait.
    if (!memory.body.tryAdd(maxMemoryFor(call.request.length, settings.limits.requestValues))) throw noMemory();
    const version = service.negotiate("GRPC", header("a2a-version"));
    const params = decodeRequest(method, call.request, settings.limits);
    if (!memory.body.isEmpty) memory.body.shrinkTo(memoryFor(JSON.stringify(params)));
    const outgoing = await service.handle({
      method,
      version,
      params,
      caller,
      address: { host: call.getHost(), overGrpc: true },
      extensions: header("a2a-extensions"),
      lastEventId: header("last-event-id"),
      trace: readTraceContext(header),
      signal: () => gone.signal,
      memory: memory.read,
    });
    memory.body.close();
    if (outgoing.extensions.length > 0) {
      const metadata = new Metadata();
      metadata.set("a2a-extensions", outgoing.extensions.join(", "));
      call.sendMetadata(metadata);
    }
    return [outgoing, gone.signal, memory];
  };

  const unary = async (method: Method, call: UnaryCall, respond: sendUnaryData<Buffer>): Promise<void> => {
    try {
      const [outgoing, , memory] = await begin(method, call);
      if (outgoing.stream) return;
      const bytes = encodeResponse(method, outgoing.value);
      memory.sending(bytes.length);
      respond(null, bytes);
    } catch (error) {
      respond(toGrpcStatus(service.explain(error)));
    }
  };

  const streaming = async (method: Method, call: StreamCall): Promise<void> => {
    try {
      const [{ stream }, signal, memory] = await begin(method, call);
      // Each page is sent in its own function call, so that it is freed while the next is awaited.
      const sendPage = async (): Promise<boolean> => {
        const page = (await stream?.()) ?? [];
        for (const { update } of page) {
          const bytes = encodeResponse(method, update);
          if (page.length === 1) memory.sending(bytes.length);
          // The library buffers by the number of messages, so a large page must be sent before the next is read.
          if (!memory.read.isEmpty) await writeAndWait(call, bytes, signal);
          else if (!call.write(bytes)) await once(call, "drain", { signal });
        }
        return page.length > 0;
      };
      while (await sendPage());
      call.end();
    } catch (error) {
      if (!call.cancelled) call.emit("error", toGrpcStatus(service.explain(error)));
    }
  };

  const { heartbeat, clientTimeout } = settings;
  const server = new Server({
    interceptors: [endLateRequests(clientTimeout * REQUEST_TIMEOUT_FACTOR, settings.limits.requestBytes)],
    "grpc.max_receive_message_length": settings.limits.requestBytes,
    "grpc.keepalive_time_ms": Math.min(Math.max(heartbeat, 10_000), clientTimeout),
    "grpc.keepalive_timeout_ms": clientTimeout,
    "grpc.enable_channelz": 0,
  });
  for (const method of METHOD_NAMES) {
    const { path, responseStream } = definitionOf(method);
    if (responseStream)
      server.register(path, (call: StreamCall) => void streaming(method, call), passBytes, passBytes, "serverStream");
    else
      server.register(
        path,
        (call: UnaryCall, respond: sendUnaryData<Buffer>) => void unary(method, call, respond),
        passBytes,
        passBytes,
        "unary",
      );
  }

  const bind = promisify(server.bindAsync.bind(server));
  const bound = await bind(authority(settings.host, port), serverCredentials(tls, clientTimeout)).catch(
    (error: unknown) => {
      throw cannotListen(settings.host, port, "--grpc-port or GRPC_PORT", error);
    },
  );
  return {
    port: bound,
    async close() {
      await within(CLOSE_WAIT_MS, new Promise((resolve) => server.tryShutdown(resolve)));
      server.forceShutdown();
    },
  };
}

function writeAndWait(call: StreamCall, bytes: Buffer, signal: AbortSignal): Promise<unknown> {
  const sent = once(call, "sent", { signal });
  call.write(bytes, () => call.emit("sent"));
  return sent;
}
