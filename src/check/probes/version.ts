import { ConnectionError } from "../../client/errors.ts";
import { hasCredentials } from "../../client/settings.ts";
import type { A2AErrorCode } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";
import { isRefusal, type ProbeContext, unknownTask } from "../probe-context.ts";
import { blocksProbe, type Fault, type Verdict } from "../probe-results.ts";

export const NO_CERTIFICATE = { skipped: "the agent wants a client certificate; give --cert and --key" };

export const OLD_VERSION: Fault = {
  rule: "version-old",
  message: "The card says 0.2, which many clients refuse. Errand calls it as 0.3.",
  fix: "Declare 0.3 or 1.0, whichever is served there.",
};

/** Every agent has GetTask, so these errors mean that the endpoint is another service, or another version. */
const NOT_UNDERSTOOD: readonly (A2AErrorCode | undefined)[] = [
  "METHOD_NOT_FOUND",
  "VERSION_NOT_SUPPORTED",
  "INVALID_REQUEST",
  "INVALID_AGENT_RESPONSE",
];

/** Whether the interface answers, in the version that the card gives it. */
export async function probeVersion({ client, discovery }: ProbeContext): Promise<Verdict> {
  const { protocolBinding, protocolVersion } = client.interface;
  const outcome = await client.attempt("GetTask", unknownTask()).catch((error: unknown) => {
    const schemes = Object.values(discovery.card.securitySchemes ?? {});
    const wantsCertificate = schemes.some((scheme) => scheme.mtlsSecurityScheme) && !client.settings.tls?.cert;
    // A refused handshake shows as a TLS failure or as a broken connection. A closed port is neither.
    const refused = error instanceof ConnectionError && (error.mayHaveArrived || !error.transient);
    if (!(wantsCertificate && refused)) throw error;
  });
  if (!outcome) return NO_CERTIFICATE;
  const { error, wire } = outcome;
  if (!error) return [];

  if (isRefusal(error) && hasCredentials(client.settings)) {
    const fix = "Check the credentials, and that the agent takes the scheme that its card declares.";
    return [{ rule: "credentials-refused", message: `Your credentials were refused: ${quote(error.message)}.`, fix }];
  }
  if (blocksProbe(error)) throw error;
  const otherBinding = protocolBinding === "JSONRPC" && !wire.body.includes('"jsonrpc"');
  if (!NOT_UNDERSTOOD.includes(error.code) && !otherBinding) return [];

  const other = protocolVersion === "1.0" ? "0.3" : "1.0";
  const retry = protocolBinding === "JSONRPC" && (await client.attempt("GetTask", unknownTask(), { version: other }));
  if (retry && retry.error?.code === "TASK_NOT_FOUND") {
    const message = `The card says ${protocolVersion}, but the endpoint speaks ${other}.`;
    return [{ rule: "version-mismatch", message, fix: `Declare ${other} for it, or serve ${protocolVersion} there.` }];
  }
  if (error.code === "VERSION_NOT_SUPPORTED") {
    const message = `The card says ${protocolVersion}, but the endpoint refuses it: ${quote(error.message)}.`;
    return [{ rule: "version-mismatch", message, fix: "Declare the version that is served there." }];
  }
  const message = `What answers there does not know GetTask on ${protocolBinding} ${protocolVersion}: ${error.message}`;
  return [{ rule: "wrong-endpoint", message, fix: "Correct the interface's URL, binding or version in the card." }];
}
