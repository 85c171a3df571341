import { X509Certificate } from "node:crypto";
import type { TLSSocket } from "node:tls";

/** The verified client certificates of sockets on our own port. A host app's sockets may be "authorized" by any authority. */
const certificates = new WeakMap<object, X509Certificate>();

export function rememberCertificate(socket: TLSSocket): void {
  // A resumed session can be "authorized" with no certificate at all.
  const raw = socket.authorized ? socket.getPeerCertificate().raw : undefined;
  if (raw) certificates.set(socket, new X509Certificate(raw));
}

export function certificateOf(socket: object | null | undefined): X509Certificate | undefined {
  return socket ? certificates.get(socket) : undefined;
}
