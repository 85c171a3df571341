import type { AgentDefinition } from "./agent/definition.ts";
import type { ServeOptions } from "./server/options.ts";
import type { Server } from "./server/running-server.ts";

export { defineAgent } from "./agent/define-agent.ts";
export type { Agent, AgentDefinition, SkillDefinition } from "./agent/definition.ts";
export type { ChildQuestion, DelegateOptions, ForwardOptions } from "./agent/delegation.ts";
export { type ChildResult, DelegationError } from "./agent/delegation-error.ts";
export type { Memory, MemoryListOptions } from "./agent/memory.ts";
export type { Approval, AskOptions, EscalationOptions, QuestionOptions } from "./agent/questions.ts";
export type { Scan, ScanContext } from "./agent/scan.ts";
export type { Schedule } from "./agent/schedules.ts";
export type { Schema } from "./agent/schema.ts";
export type {
  ArtifactFactory,
  ArtifactHandle,
  ArtifactOptions,
  Attempt,
  FileOptions,
  RetryOptions,
  SpanAttributes,
  StepAttempt,
  StepOptions,
} from "./agent/steps.ts";
export type { ConversationOptions, RequestContext, TaskContext } from "./agent/task-context.ts";
export type { Turn, TurnChunk, TurnEnding, TurnStatus, Turns } from "./agent/turn.ts";
export type { EventUrlOptions, Notice, ReceivedEvent, StepLimits, WaitForOptions } from "./agent/waiting.ts";
export { CardError, type Client, ConnectionError, type ConnectOptions, connect } from "./client/node.ts";
export type { Allowance } from "./features/budgets/settings.ts";
export type { Registry } from "./features/delegation/settings.ts";
export type { Caller } from "./protocol/caller.ts";
export type {
  AgentCapabilities,
  AgentCard,
  AgentExtension,
  AgentInterface,
  AgentProvider,
  AgentSkill,
  SecurityScheme,
} from "./protocol/card-types.ts";
export type { Content, Contents, Input, PartInit } from "./protocol/content.ts";
export type { Cost } from "./protocol/delegation.ts";
export type { Duration } from "./protocol/duration.ts";
export { A2AError, type A2AErrorCode, ErrandError, Failed, Rejected, TimeoutError } from "./protocol/errors.ts";
export type { Json, JsonObject } from "./protocol/json.ts";
export type { Limits } from "./protocol/limits.ts";
export { Refused, type RefusedOptions } from "./protocol/refused.ts";
export type { Result } from "./protocol/result.ts";
export type {
  Artifact,
  Message,
  Part,
  StreamResponse,
  Task,
  TaskArtifactUpdateEvent,
  TaskPushNotificationConfig,
  TaskState,
  TaskStatus,
  TaskStatusUpdateEvent,
} from "./protocol/types.ts";
export type { PushNotification, PushReceiverOptions } from "./push/receiver/options.ts";
export { createPushReceiver, type PushReceiver } from "./push/receiver/receiver.ts";
export type { Authenticate, AuthRequest, Identity } from "./server/auth/options.ts";
export type { ServeOptions } from "./server/options.ts";
export { withEnvironment } from "./server/options-schema.ts";
export type { RateExceeded, RateLimit } from "./server/rates.ts";
export type { Server } from "./server/running-server.ts";
export type { AccessRequest, Authorize } from "./service/access.ts";
export type { DeadLetter } from "./service/push-configs.ts";
export type { Logger, LogLevel } from "./telemetry/log.ts";

/**
 * Serves agents on JSON-RPC, HTTP+JSON and gRPC, and continues the unfinished tasks in the store.
 *
 * @example
 * ```ts
 * const server = await serve([refunds, logistics], { port: 8080, store: "data/errand.db" });
 * ```
 */
export async function serve(
  agents: AgentDefinition | readonly AgentDefinition[],
  options: ServeOptions = {},
): Promise<Server> {
  // Loaded here, so that a file which only defines an agent loads no server.
  const { startServer } = await import("./server/serve.ts");
  return (await startServer(agents, options)).server;
}
export type { Download, DownloadOptions, FileSource, OpenedFile } from "./agent/files.ts";
