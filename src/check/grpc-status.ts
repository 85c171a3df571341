/** The client's gRPC transport reads an error into its meaning. To judge its form takes the status itself. */
import { Client, credentials, Metadata, type ServiceError, status } from "@grpc/grpc-js";
import { credentialHeaders } from "../client/channel.ts";
import { definitionOf, encodeRequest } from "../net/grpc/codecs.ts";
import { detailsOf } from "../net/grpc/status.ts";
import type { Method } from "../protocol/methods.ts";
import { type Line, PROBE_TIMEOUT } from "./line.ts";

const same = (bytes: Buffer): Buffer => bytes;
const pem = (text: string | undefined): Buffer | null => (text === undefined ? null : Buffer.from(text));

/** Makes the request once more, so it is only for those that change nothing. */
export async function grpcStatusOf(
  { address, settings, tap, interface: chosen }: Line,
  method: Method,
  request: object,
  version = chosen.protocolVersion,
): Promise<{ code: string; details: unknown }> {
  const { tls = {}, extensions, callTimeout = PROBE_TIMEOUT } = settings;
  const headers: Record<string, string> = { ...(await credentialHeaders(settings)), "a2a-version": version };
  if (extensions?.length) headers["a2a-extensions"] = extensions.join(",");
  const metadata = new Metadata();
  for (const [name, value] of Object.entries(headers)) metadata.set(name, value);

  const { path } = definitionOf(method);
  const addressed = { ...request, tenant: chosen.tenant };
  const body = JSON.stringify(addressed);
  const report = tap.open({ kind: "request", method: "gRPC", url: address.origin + path, headers, body });
  const secure = address.protocol === "https:";
  const client = new Client(
    `${address.hostname}:${address.port || (secure ? 443 : 80)}`,
    secure ? credentials.createSsl(pem(tls.ca), pem(tls.key), pem(tls.cert)) : credentials.createInsecure(),
    { "grpc.enable_retries": 0, "grpc.enable_http_proxy": 0, "grpc.service_config_disable_resolution": 1 },
  );
  const deadline = Date.now() + callTimeout;
  const call = client.makeServerStreamRequest(path, same, same, encodeRequest(method, addressed), metadata, {
    deadline,
  });
  const failure = await new Promise<ServiceError | undefined>((resolve) => {
    call.on("error", resolve).on("data", () => resolve(undefined));
    call.on("end", () => resolve(undefined));
  });
  call.cancel();
  client.close();
  report?.({ kind: "end", error: failure?.message });
  return { code: status[failure?.code ?? status.OK], details: failure && detailsOf(failure) };
}
