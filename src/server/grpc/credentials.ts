/** TLS on the gRPC port, and the credentials of a call. */
import { X509Certificate } from "node:crypto";
import { ServerCredentials, type ServerUnaryCall } from "@grpc/grpc-js";
import type { AuthRequest } from "../auth/options.ts";
import type { Tls } from "../tls.ts";

/** `createSsl` can require a client certificate or ignore it, but cannot accept an optional one. */
class TlsCredentials extends ServerCredentials {
  constructor({ requestCert, rejectUnauthorized, ...context }: Tls, handshakeTimeout: number) {
    super({ requestCert, rejectUnauthorized, handshakeTimeout }, context);
  }

  _equals(other: ServerCredentials): boolean {
    return other === this;
  }
}

export function serverCredentials(tls: Tls | undefined, handshakeTimeout: number): ServerCredentials {
  return tls ? new TlsCredentials(tls, handshakeTimeout) : ServerCredentials.createInsecure();
}

export function credentialsOf(
  call: Pick<ServerUnaryCall<unknown, unknown>, "metadata" | "getAuthContext">,
): AuthRequest {
  const headers = new Headers();
  for (const [name, values] of Object.entries(call.metadata.toJSON())) {
    for (const value of values) if (typeof value === "string") headers.append(name, value);
  }
  // The library gives only a certificate that it has verified.
  const raw = call.getAuthContext().sslPeerCertificate?.raw;
  return { headers, certificate: raw && new X509Certificate(raw) };
}
