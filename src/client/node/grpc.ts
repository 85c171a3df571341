/** The gRPC binding (§10). */
import { Client, credentials, Metadata, type ServiceError, type StatusObject, status } from "@grpc/grpc-js";
import { decodeResponse, definitionOf, encodeRequest } from "../../net/grpc/codecs.ts";
import { detailsOf } from "../../net/grpc/status.ts";
import { type A2AErrorCode, invalidOptions } from "../../protocol/errors.ts";
import type { Method } from "../../protocol/methods.ts";
import { ConnectionError } from "../errors.ts";
import type { Settings } from "../settings.ts";
import type { Tap } from "../tap.ts";
import { remoteError } from "../transports/remote-errors.ts";
import { type Transport, tooLarge } from "../transports/transport.ts";

/** What a status means when it comes with no `ErrorInfo`. */
const BY_STATUS: Partial<Record<status, A2AErrorCode>> = {
  [status.INVALID_ARGUMENT]: "INVALID_PARAMS",
  [status.NOT_FOUND]: "TASK_NOT_FOUND",
  [status.PERMISSION_DENIED]: "PERMISSION_DENIED",
  [status.RESOURCE_EXHAUSTED]: "RATE_LIMITED",
  [status.FAILED_PRECONDITION]: "UNSUPPORTED_OPERATION",
  [status.UNIMPLEMENTED]: "METHOD_NOT_FOUND",
  [status.UNAVAILABLE]: "UNAVAILABLE",
  [status.DEADLINE_EXCEEDED]: "UNAVAILABLE",
  [status.UNAUTHENTICATED]: "UNAUTHENTICATED",
};

const same = (bytes: Buffer): Buffer => bytes;

export function grpcTransport(address: URL, { tls = {}, maxResponseBytes }: Settings, tap: Tap): Transport {
  const secure = address.protocol === "https:";
  const pem = (text: string | undefined): Buffer | null => (text === undefined ? null : Buffer.from(text));
  const open = (): Client =>
    new Client(
      // Without the `dns:` prefix, a host named "unix" or "dns" would be read as a scheme.
      `dns:${address.hostname}:${address.port || (secure ? 443 : 80)}`,
      secure ? credentials.createSsl(pem(tls.ca), pem(tls.key), pem(tls.cert)) : credentials.createInsecure(),
      {
        "grpc.max_receive_message_length": Math.min(maxResponseBytes, 2 ** 31 - 1),
        // Retries and proxies follow the user's options, not the library's defaults or the environment.
        "grpc.enable_retries": 0,
        "grpc.enable_http_proxy": 0,
        "grpc.service_config_disable_resolution": 1,
        "grpc.use_local_subchannel_pool": 1,
        "grpc.enable_channelz": 0,
      },
    );
  let current: Client | undefined;

  return {
    async *exchange(method, request, { headers, signal }) {
      const { path } = definitionOf(method);
      const metadata = toMetadata(headers);
      const report = tap.open({
        kind: "request",
        method: "gRPC",
        url: address.origin + path,
        headers,
        body: JSON.stringify(request),
      });
      current ??= open();
      const client = current;
      // On the wire, a unary call is a stream with one message.
      const call = client.makeServerStreamRequest(path, same, same, encodeRequest(method, request), metadata);
      const cancel = (): void => call.cancel();
      signal.addEventListener("abort", cancel);
      // The cancel below also emits an error event, when nothing is reading any more.
      call.on("error", () => {});
      call.on("metadata", (given: Metadata) => report?.({ kind: "response", status: 200, headers: toHeaders(given) }));
      let failure: Error | undefined;
      try {
        for await (const bytes of call) {
          const json = decodeResponse(method, bytes);
          report?.({ kind: "data", text: JSON.stringify(json) });
          yield { json };
        }
      } catch (error) {
        if (isStatus(error) && !signal.aborted) {
          report?.({
            kind: "data",
            text: JSON.stringify({ error: { status: status[error.code], details: detailsOf(error) } }),
          });
        }
        failure = isStatus(error)
          ? fromStatus({ ...error, details: tap.redact(error.details) }, method, address.origin, maxResponseBytes)
          : (error as Error);
        // Replace a broken channel: a failed one waits out its own backoff, and a silent one never notices the failure.
        const broken = signal.aborted ? signal.reason : failure;
        if ((broken instanceof ConnectionError || broken?.code === "TIMEOUT") && current === client) {
          current = undefined;
          client.close();
        }
        throw failure;
      } finally {
        signal.removeEventListener("abort", cancel);
        cancel();
        report?.({ kind: "end", error: failure?.message });
      }
    },
    close: () => current?.close(),
  };
}

function isStatus(error: unknown): error is ServiceError {
  return error instanceof Error && "metadata" in error && error.metadata instanceof Metadata;
}

function toMetadata(headers: Record<string, string>): Metadata {
  const metadata = new Metadata();
  for (const [name, value] of Object.entries(headers)) {
    try {
      metadata.set(name, value);
    } catch {
      // The library's own error repeats the value.
      const why = 'its name must not end in "-bin", nor its value hold a tab';
      throw invalidOptions(`gRPC cannot carry the header ${name}: ${why}.`);
    }
  }
  return metadata;
}

function toHeaders(metadata: Metadata): Record<string, string> {
  return Object.fromEntries(Object.entries(metadata.getMap()).map(([name, value]) => [name, value.toString("base64")]));
}

/** The library reports its own failures as statuses too. Only their text distinguishes them from the agent's. */
function fromStatus(error: StatusObject, method: Method, origin: string, maxBytes: number): Error {
  const { code, details: statusText, metadata } = error;
  const details = detailsOf(error);
  const pushback = Number(metadata.get("grpc-retry-pushback-ms")[0]);
  const retryAfter = pushback >= 0 ? pushback : undefined;
  let fallback = BY_STATUS[code] ?? "INTERNAL_ERROR";
  if (details.length === 0 && retryAfter === undefined) {
    if (statusText.includes(`vs ${maxBytes})`)) return tooLarge(`A message from ${origin}`, maxBytes);
    if (/^(No connection established|Name resolution failed|Channel closed before)/.test(statusText)) {
      const why = statusText.includes("ECONNREFUSED")
        ? "nothing is listening there"
        : statusText.replace(/\.? ?Resolution note.*/s, "");
      const transient = !/certificate|SSL routines|Protocol error/i.test(statusText);
      return new ConnectionError(`Cannot reach ${origin} on gRPC: ${why}.`, {
        mayHaveArrived: false,
        transient,
      });
    }
    if (code === status.UNAVAILABLE || code === status.CANCELLED || statusText.startsWith("Received RST_STREAM")) {
      return new ConnectionError(`The gRPC call to ${origin} broke off (${statusText}).`, {
        mayHaveArrived: true,
      });
    }
    if (statusText.includes("larger than max")) fallback = "REQUEST_TOO_LARGE";
    if (code === status.FAILED_PRECONDITION && method === "CancelTask") fallback = "TASK_NOT_CANCELABLE";
  }
  return remoteError({ message: statusText, details, fallback, retryAfter });
}
