export { CardError, type Client, ConnectionError, type ConnectOptions, connect } from "./client/node.ts";
export type {
  AgentCapabilities,
  AgentCard,
  AgentExtension,
  AgentInterface,
  AgentProvider,
  AgentSkill,
} from "./protocol/card-types.ts";
export type { Content, Contents, Input, PartInit } from "./protocol/content.ts";
export type { Duration } from "./protocol/duration.ts";
export { A2AError, type A2AErrorCode, ErrandError, Failed, Rejected, TimeoutError } from "./protocol/errors.ts";
export type { Json, JsonObject } from "./protocol/json.ts";
export type { Limits } from "./protocol/limits.ts";
export type { Result } from "./protocol/result.ts";
export type {
  Artifact,
  Message,
  Part,
  StreamResponse,
  Task,
  TaskArtifactUpdateEvent,
  TaskState,
  TaskStatus,
  TaskStatusUpdateEvent,
} from "./protocol/types.ts";
export { type Agent, type AgentDefinition, defineAgent, type SkillDefinition } from "./runtime/agent.ts";
export type {
  Approval,
  ArtifactFactory,
  ArtifactHandle,
  ArtifactOptions,
  AskOptions,
  Attempt,
  ConversationOptions,
  EscalationOptions,
  QuestionOptions,
  RequestContext,
  Schema,
  StepOptions,
  TaskContext,
} from "./runtime/task-context.ts";
export type { ServeOptions } from "./server/options.ts";
export { type Server, serve } from "./server/serve.ts";
export type { Caller } from "./store/records.ts";
export type { Logger, LogLevel } from "./telemetry/log.ts";
