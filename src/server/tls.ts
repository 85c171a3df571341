/** The server's certificate, and those of its clients. */
import { createPrivateKey, X509Certificate } from "node:crypto";
import { createSecureContext } from "node:tls";
import { readPem } from "../net/pem.ts";
import { invalidOptions } from "../protocol/errors.ts";
import type { TlsSettings } from "./auth/settings.ts";

/** Options for a TLS server. */
export interface Tls {
  cert: string;
  key: string;
  ca?: string;
  requestCert: boolean;
  /** The card is public, and a caller may use a token instead, so the handshake needs no client certificate. */
  rejectUnauthorized: false;
}

export async function loadTls(settings: TlsSettings): Promise<Tls> {
  const cert = await readPem(settings.cert, "CERTIFICATE", "The TLS certificate");
  const key = await readPem(settings.key, "PRIVATE KEY", "The TLS key");
  const ca = settings.clientCa && (await readPem(settings.clientCa, "CERTIFICATE", "The clients' authority"));
  const check = (problem: string, fix: string, attempt: () => unknown): void => {
    try {
      attempt();
    } catch (error) {
      const { reason, message } = error as Error & { reason?: string };
      throw invalidOptions(`${problem}: ${reason ?? message}. ${fix}`);
    }
  };
  check(
    "The TLS certificate and key cannot be used",
    "Give the server's own certificate first, and its key with no passphrase.",
    () => {
      createSecureContext({ cert, key });
      if (!new X509Certificate(cert).checkPrivateKey(createPrivateKey(key)))
        throw new Error("the key is of another kind");
    },
  );
  if (ca) check("The clients' authority cannot be used", "Give its whole certificate.", () => new X509Certificate(ca));
  return { cert, key, ca, requestCert: ca !== undefined, rejectUnauthorized: false };
}
