/** Runs the probes of one interface. Each probe may rely on those before it. */
import { isLoopbackInRemoteCard } from "../card/lint/addresses.ts";
import { checkedAddress } from "../client/discovery/discovery.ts";
import { BINDINGS, isSupported } from "../client/discovery/selection.ts";
import type { Discovery } from "../client/discovery/types.ts";
import type { AgentInterface } from "../protocol/card-types.ts";
import { ErrandError } from "../protocol/errors.ts";
import { ProbeClient } from "./probe-client.ts";
import type { ProbeContext } from "./probe-context.ts";
import type { ProbeResults, Verdict } from "./probe-results.ts";
import { probeAuth } from "./probes/auth.ts";
import { probeExtendedCard, probeList, probePush, probeStreaming } from "./probes/capabilities.ts";
import { probeCors, probeCorsCredentials } from "./probes/cors.ts";
import { probeErrors, probeNegotiation } from "./probes/errors.ts";
import { NO_CERTIFICATE, probeVersion } from "./probes/version.ts";
import { partToSend, probeCancel, probeSend, probeStream } from "./probes/work.ts";

type Probes = Record<string, (probeContext: ProbeContext) => Promise<Verdict>>;

/** These probes need no credentials. */
const ANONYMOUS_PROBES: Probes = { auth: probeAuth, cors: probeCors, "cors-credentials": probeCorsCredentials };
const AUTHENTICATED_PROBES: Probes = {
  errors: probeErrors,
  negotiation: probeNegotiation,
  streaming: probeStreaming,
  push: probePush,
  "extended-card": probeExtendedCard,
  list: probeList,
};

/** A client for the interface, or the reason why it is skipped. */
export function openProbeClient(discovery: Discovery, chosen: AgentInterface): ProbeClient | string {
  const { settings, platform, fetched } = discovery;
  const { transport, a2aVersion = chosen.protocolVersion } = settings;
  const grpc = chosen.protocolBinding === "GRPC";
  if (!isSupported(chosen)) return "Errand's client does not speak this binding in this version";
  if ((transport && BINDINGS[transport] !== chosen.protocolBinding) || a2aVersion !== chosen.protocolVersion) {
    return "another binding or version was asked for";
  }
  if (grpc && (!platform.openGrpc || settings.proxy || settings.fetch)) return "gRPC cannot be used on this connection";
  try {
    // A check asks for every binding, so the gRPC port on the agent's host is trusted too.
    const address = checkedAddress(
      { ...discovery, settings: { ...settings, transport: grpc ? "grpc" : transport } },
      chosen,
    );
    if (isLoopbackInRemoteCard(address, fetched?.url)) return "a card from another machine is not followed to this one";
    return new ProbeClient(discovery, chosen, address);
  } catch (error) {
    if (error instanceof ErrandError) return error.message;
    throw error;
  }
}

/** Runs the probes. Resolves to whether the interface accepted our requests. */
export async function runProbes(probeContext: ProbeContext, results: ProbeResults): Promise<boolean> {
  const run = async (probes: Probes): Promise<void> => {
    for (const [name, probe] of Object.entries(probes)) await results.run(name, () => probe(probeContext));
  };
  const first = (await results.run("version", () => probeVersion(probeContext))) ?? [];
  if (Array.isArray(first) && first.length === 0) {
    await run({ ...ANONYMOUS_PROBES, ...AUTHENTICATED_PROBES });
    await runSendProbes(probeContext, results);
    return true;
  }
  const wasRefused = Array.isArray(first) ? first[0]?.rule === "credentials-refused" : first !== NO_CERTIFICATE;
  if (wasRefused) await run(ANONYMOUS_PROBES);
  results.record(
    "the-rest",
    Array.isArray(first) ? { skipped: "the interface did not serve the first request" } : first,
  );
  return false;
}

async function runSendProbes(probeContext: ProbeContext, results: ProbeResults): Promise<void> {
  const part = partToSend(probeContext);
  const streams = probeContext.discovery.card.capabilities.streaming === true;
  if ("skipped" in part) {
    for (const name of ["send", ...(streams ? ["stream", "buffering"] : []), "cancel"]) results.record(name, part);
    return;
  }
  try {
    await results.run("send", () => probeSend(probeContext, part));
    if (!streams) return;
    const { shape, delivery } = await probeStream(probeContext, part);
    results.record("stream", shape);
    results.record("buffering", delivery);
  } finally {
    results.record("cancel", await probeCancel(probeContext));
  }
}
