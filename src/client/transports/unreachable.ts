/** Explains why a connection failed. */
import { isObject } from "../../protocol/json.ts";
import { ConnectionError } from "../errors.ts";

/** What each code means, for the failures that come before a request is sent. */
const NOT_SENT: Record<string, string> = {
  ECONNREFUSED: "nothing is listening there. Check the address, and that the agent is running",
  EAI_AGAIN: "the lookup of its name failed",
  EHOSTUNREACH: "there is no route to the host",
  ENETUNREACH: "the network is down",
  UND_ERR_CONNECT_TIMEOUT: "it did not take the connection in time",
};

/** The error for a `fetch` that threw. With a `proxy`, the failed connection is the one to the proxy. */
export function unreachable(url: string, cause: unknown, proxy?: string): ConnectionError {
  let root = cause;
  while (root instanceof Error && root.cause instanceof Error) root = root.cause;
  const code = isObject(root) ? String(root.code ?? "") : "";
  const reason = root instanceof Error ? (root.message.split("\n", 1)[0] ?? "") : String(root);
  const fail = (why: string, transient: boolean): ConnectionError =>
    new ConnectionError(`Cannot reach ${url}: ${why}.`, { mayHaveArrived: false, transient, cause });

  if (proxy && (NOT_SENT[code] || code === "ENOTFOUND"))
    return fail(`the proxy at ${proxy} cannot be reached (${code})`, code !== "ENOTFOUND");
  if (NOT_SENT[code]) return fail(NOT_SENT[code], true);
  if (code === "ENOTFOUND") return fail("there is no host of that name. Check its spelling", false);
  if (reason === "bad port") return fail("fetch does not use that port, which belongs to another protocol", false);
  if (/^Proxy (response|Authentication)/.test(reason)) return fail(`the proxy refused (${reason})`, false);
  if (/WRONG_VERSION_NUMBER|PACKET_LENGTH/.test(code)) return fail("it does not speak TLS. Try http://", false);
  if (/CERT|SSL|TLS|SIGNATURE|ISSUER/.test(code)) {
    return fail(
      `TLS failed (${code}). Give the authority that signed its certificate, or the client certificate that it wants`,
      false,
    );
  }
  if (code.startsWith("HPE_") || reason.includes("does not match the HTTP/1.1 protocol")) {
    return fail("what answers there does not speak HTTP/1.1. It may be a gRPC port, or want https://", false);
  }
  // A browser gives no cause at all.
  const hint = root === cause ? " In a browser, the agent must also allow this page's origin (CORS)." : "";
  return new ConnectionError(`The connection to ${url} broke before an answer came (${reason}).${hint}`, {
    mayHaveArrived: true,
    cause,
  });
}
