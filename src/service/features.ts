import type { Feature } from "../engine/feature.ts";
import { approvalLinks } from "../features/approval-links/notices.ts";
import { budgets } from "../features/budgets/budgets.ts";
import { conversations } from "../features/conversation/conversation.ts";
import { corrections } from "../features/corrections/corrections.ts";
import { credentialRequests } from "../features/credentials/require-auth.ts";
import type { Delegator } from "../features/delegation/delegator.ts";
import { directReplies } from "../features/direct-reply/direct-reply.ts";
import { downloads } from "../features/downloads/downloads.ts";
import { events } from "../features/events/events.ts";
import { executors } from "../features/executors/executors.ts";
import { storedFiles } from "../features/files/feature.ts";
import type { FlowControl } from "../features/flow-control/flow-control.ts";
import { journalCopies } from "../features/journal-copies/journal-copies.ts";
import { memories } from "../features/memory/memory.ts";
import { reruns } from "../features/reruns/reruns.ts";
import { TelemetryObserver } from "../features/telemetry/observer.ts";
import { webhooks } from "../features/webhooks/registration.ts";
import type { ServiceEnvironment } from "./environment.ts";

/** Every feature of the engine. A new one is a folder under `features/` and a line here. Their hooks run in this order. */
export function featuresFor(env: ServiceEnvironment, delegator: Delegator, flowControl: FlowControl): Feature[] {
  const notices = approvalLinks(env);
  return [
    // It may wake the task, which the others must see.
    flowControl,
    delegator,
    executors(env),
    directReplies,
    credentialRequests(env),
    budgets(env.allowances),
    conversations(env),
    memories(env),
    journalCopies,
    downloads(env),
    storedFiles(env),
    events(env),
    corrections(env),
    notices,
    reruns(env, notices),
    webhooks(env.outbox),
    new TelemetryObserver(env),
  ];
}
