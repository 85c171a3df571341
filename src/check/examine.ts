/** Runs the probes of one interface. Each probe may rely on those before it. */
import { pointsAtReader } from "../card/lint/addresses.ts";
import { type Discovery, vetAddress } from "../client/discovery/discovery.ts";
import { BINDINGS, isSpoken } from "../client/discovery/selection.ts";
import type { AgentInterface } from "../protocol/card-types.ts";
import { ErrandError } from "../protocol/errors.ts";
import type { Ledger, Verdict } from "./ledger.ts";
import { Line } from "./line.ts";
import { probeAuth } from "./probes/auth.ts";
import { probeExtendedCard, probeList, probePush, probeStreaming } from "./probes/capabilities.ts";
import { probeCors, probeCorsCredentials } from "./probes/cors.ts";
import { probeErrors, probeNegotiation } from "./probes/errors.ts";
import { NO_CERTIFICATE, probeVersion } from "./probes/version.ts";
import { partToSend, probeCancel, probeSend, probeStream } from "./probes/work.ts";
import type { Subject } from "./subject.ts";

type Probes = Record<string, (subject: Subject) => Promise<Verdict>>;

/** These probes need no credentials. */
const OUTSIDE: Probes = { auth: probeAuth, cors: probeCors, "cors-credentials": probeCorsCredentials };
const INSIDE: Probes = {
  errors: probeErrors,
  negotiation: probeNegotiation,
  streaming: probeStreaming,
  push: probePush,
  "extended-card": probeExtendedCard,
  list: probeList,
};

/** A client for the interface, or the reason why it is skipped. */
export function openLine(discovery: Discovery, chosen: AgentInterface): Line | string {
  const { settings, platform, fetched } = discovery;
  const { transport, a2aVersion = chosen.protocolVersion } = settings;
  const grpc = chosen.protocolBinding === "GRPC";
  if (!isSpoken(chosen)) return "Errand's client does not speak this binding in this version";
  if ((transport && BINDINGS[transport] !== chosen.protocolBinding) || a2aVersion !== chosen.protocolVersion) {
    return "another binding or version was asked for";
  }
  if (grpc && (!platform.openGrpc || settings.proxy || settings.fetch)) return "gRPC cannot be used on this connection";
  try {
    // A check asks for every binding, so the gRPC port on the agent's host is trusted too.
    const address = vetAddress(
      { ...discovery, settings: { ...settings, transport: grpc ? "grpc" : transport } },
      chosen,
    );
    if (pointsAtReader(address, fetched?.url)) return "a card from another machine is not followed to this one";
    return new Line(discovery, chosen, address);
  } catch (error) {
    if (error instanceof ErrandError) return error.message;
    throw error;
  }
}

/** Runs the probes. Resolves to whether the interface accepted our requests. */
export async function examine(subject: Subject, ledger: Ledger): Promise<boolean> {
  const run = async (probes: Probes): Promise<void> => {
    for (const [name, probe] of Object.entries(probes)) await ledger.run(name, () => probe(subject));
  };
  const first = (await ledger.run("version", () => probeVersion(subject))) ?? [];
  if (Array.isArray(first) && first.length === 0) {
    await run({ ...OUTSIDE, ...INSIDE });
    await examineWork(subject, ledger);
    return true;
  }
  const shutOut = Array.isArray(first) ? first[0]?.rule === "credentials-refused" : first !== NO_CERTIFICATE;
  if (shutOut) await run(OUTSIDE);
  ledger.record(
    "the-rest",
    Array.isArray(first) ? { skipped: "the interface did not serve the first request" } : first,
  );
  return false;
}

async function examineWork(subject: Subject, ledger: Ledger): Promise<void> {
  const part = partToSend(subject);
  const streams = subject.discovery.card.capabilities.streaming === true;
  if ("skipped" in part) {
    for (const name of ["send", ...(streams ? ["stream", "buffering"] : []), "cancel"]) ledger.record(name, part);
    return;
  }
  try {
    await ledger.run("send", () => probeSend(subject, part));
    if (!streams) return;
    const { shape, delivery } = await probeStream(subject, part);
    ledger.record("stream", shape);
    ledger.record("buffering", delivery);
  } finally {
    ledger.record("cancel", await probeCancel(subject));
  }
}
