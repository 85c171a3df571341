/** Checks each capability against the card: it must work if it is declared, and be refused if it is not. */
import { lintCard } from "../../card/lint.ts";
import type { A2AError, A2AErrorCode } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";
import { isTerminal } from "../../protocol/states.ts";
import type { Outcome } from "../probe-client.ts";
import { type ProbeContext, unknownTask } from "../probe-context.ts";
import type { Fault, Verdict } from "../probe-results.ts";
import { CERTIFICATE_ALWAYS_SENT } from "./auth.ts";
import { checkError, type FailingRequest } from "./errors.ts";

type Capability = "streaming" | "pushNotifications" | "extendedAgentCard";

export const NOT_SERVED: readonly (A2AErrorCode | undefined)[] = [
  "UNSUPPORTED_OPERATION",
  "PUSH_NOTIFICATION_NOT_SUPPORTED",
  "EXTENDED_AGENT_CARD_NOT_CONFIGURED",
  "METHOD_NOT_FOUND",
];

export function missingCapability(capability: Capability, method: string, error: A2AError): Fault {
  const message = `The card declares ${capability}, but ${method} got ${error.code}: ${quote(error.message)}.`;
  return { rule: "capability-missing", message, fix: `Serve it, or set ${capability} to false.` };
}

async function checkCapability(
  { client, discovery }: ProbeContext,
  capability: Capability,
  call: Omit<FailingRequest, "what">,
  outcome: Outcome<unknown>,
): Promise<Verdict> {
  const { method, expected } = call;
  const { error, wire } = outcome;
  const lookedForTask = error?.code === "TASK_NOT_FOUND" && capability !== "extendedAgentCard";

  if (discovery.card.capabilities[capability]) {
    if (!error || lookedForTask) return [];
    if (!NOT_SERVED.includes(error.code) && ![404, 405, 501].includes(wire.status)) {
      if (capability === "extendedAgentCard") throw error;
      return { skipped: `${method} of an unknown task got ${error.code}, which tells nothing of the capability` };
    }
    return [missingCapability(capability, method, error)];
  }

  // 0.3 does not say how an agent refuses what it does not declare.
  const older = client.interface.protocolVersion === "0.3";
  if (error && !lookedForTask) {
    return older ? [] : checkError(client, { ...call, what: `${method}, which is not declared,` }, outcome);
  }
  if (older && lookedForTask) return { skipped: `${method} of an unknown task does not tell whether it is served` };
  return [
    {
      rule: "capability-undeclared",
      message: `The card does not declare ${capability}, but ${method} ${error ? "looked for the task" : "succeeded"}.`,
      fix: `Declare it, or refuse the call with ${expected}.`,
      // Only a warning, because the agent may just look for the task before it checks the capability.
      severity: older || lookedForTask ? "warning" : "error",
    },
  ];
}

export async function probeStreaming(probeContext: ProbeContext): Promise<Verdict> {
  const call = { method: "SubscribeToTask", request: unknownTask(), expected: "UNSUPPORTED_OPERATION" } as const;
  return checkCapability(probeContext, "streaming", call, await probeContext.client.ask(call.method, call.request));
}

/** Lists configs and never creates one, so the agent gets no address to call. */
export async function probePush(probeContext: ProbeContext): Promise<Verdict> {
  const method = "ListTaskPushNotificationConfigs";
  const request = { taskId: unknownTask().id };
  const outcome = await probeContext.client.ask(method, request);
  return checkCapability(
    probeContext,
    "pushNotifications",
    { method, request, expected: "PUSH_NOTIFICATION_NOT_SUPPORTED" },
    outcome,
  );
}

export async function probeExtendedCard(probeContext: ProbeContext): Promise<Verdict> {
  const { client, discovery } = probeContext;
  const call = { method: "GetExtendedAgentCard", request: {}, expected: "UNSUPPORTED_OPERATION" } as const;
  const outcome = await client.ask(call.method, call.request);
  if (outcome.error || !discovery.card.capabilities.extendedAgentCard) {
    return checkCapability(probeContext, "extendedAgentCard", call, outcome);
  }

  const context = { fetchedFrom: discovery.fetched?.url };
  const known = new Set(lintCard(discovery.json, context).map(({ rule, where }) => `${rule} ${where}`));
  // The gRPC codecs rewrite the card, so findings there would be about the codecs.
  const faults = (client.interface.protocolBinding === "GRPC" ? [] : lintCard(outcome.wire.result, context))
    .filter(({ rule, where }) => !known.has(`${rule} ${where}`))
    .map((finding) => ({ ...finding, where: `extended card: ${finding.where}` }));
  if (client.settings.tls?.cert) return faults.length > 0 ? faults : { skipped: CERTIFICATE_ALWAYS_SENT };
  if ((await client.attempt(call.method, call.request, { credentials: {} })).error) return faults;
  const fix = "Require credentials for it, or put what it says in the public card.";
  return [
    ...faults,
    { rule: "extended-card-public", message: "A caller with no credentials got the extended card.", fix },
  ];
}

export async function probeList(probeContext: ProbeContext): Promise<Verdict> {
  if (probeContext.client.interface.protocolVersion === "0.3") return undefined;
  const { tasks } = await probeContext.client.call("ListTasks", { pageSize: 10, historyLength: 0 });
  probeContext.endedTask = tasks.find(({ status }) => isTerminal(status.state))?.id;
  return [];
}
