import type { Feature } from "../engine/feature.ts";
import { budgets } from "../features/budgets/budgets.ts";
import { conversations } from "../features/conversation/conversation.ts";
import { credentialRequests } from "../features/credentials/require-auth.ts";
import type { Delegator } from "../features/delegation/delegator.ts";
import { directReplies } from "../features/direct-reply/direct-reply.ts";
import { downloads } from "../features/downloads/downloads.ts";
import { executors } from "../features/executors/executors.ts";
import { journalCopies } from "../features/journal-copies/journal-copies.ts";
import { memories } from "../features/memory/memory.ts";
import { TelemetryObserver } from "../features/telemetry/observer.ts";
import { webhooks } from "../features/webhooks/registration.ts";
import type { ServiceEnvironment } from "./environment.ts";

/** Every feature of the engine. A new one is a folder under `features/` and a line here. Their hooks run in this order. */
export function featuresFor(env: ServiceEnvironment, delegator: Delegator): Feature[] {
  return [
    delegator,
    executors(env),
    directReplies,
    credentialRequests(env),
    budgets(env.allowances),
    conversations(env),
    memories(env),
    journalCopies,
    downloads(env),
    webhooks(env.outbox),
    new TelemetryObserver(env),
  ];
}
