/** What `errand/client` exports everywhere, beside `connect`. */
export type {
  AgentCapabilities,
  AgentCard,
  AgentExtension,
  AgentInterface,
  AgentProvider,
  AgentSkill,
} from "../protocol/card-types.ts";
export type { Content, Contents, PartInit } from "../protocol/content.ts";
export type { Duration } from "../protocol/duration.ts";
export { A2AError, type A2AErrorCode, ErrandError, TimeoutError } from "../protocol/errors.ts";
export type { Json, JsonObject } from "../protocol/json.ts";
export type { Result } from "../protocol/result.ts";
export type * from "../protocol/types.ts";
export type { Client, StreamEvent } from "./client.ts";
export { CardError, ConnectionError } from "./errors.ts";
export type { OpenedFile } from "./files/open.ts";
export type { UploadSource } from "./files/source.ts";
export type { Following } from "./following/following.ts";
export type {
  CallOptions,
  ConnectOptions,
  CorrectOptions,
  FollowOptions,
  OpenOptions,
  Question,
  RetryOptions,
  SendOptions,
  UploadOptions,
  UploadProgress,
} from "./options.ts";
export type { WireEvent } from "./wire-event.ts";
