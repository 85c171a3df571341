import type { Contents, OptionalContent } from "../protocol/content.ts";
import type { Duration } from "../protocol/duration.ts";
import type { JsonObject } from "../protocol/json.ts";
import type { Version } from "../protocol/methods.ts";
import type { Task, TaskPushNotificationConfig } from "../protocol/types.ts";
import type { ClientOAuthOptions } from "./auth/options.ts";
import type { PushSource } from "./following/push-source.ts";
import type { WireEvent } from "./wire-event.ts";

export type TransportName = "jsonrpc" | "rest" | "grpc";
export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

export interface ConnectOptions {
  /** The binding to use. Default: that of the card's first interface that this client supports. @example "grpc" */
  transport?: TransportName;
  /**
   * The A2A version. Default: that of the chosen interface. A version that the card does not list is tried at its
   * JSON-RPC address.
   * @example "0.3"
   */
  a2aVersion?: Version;

  /** The whole Authorization header, or a function that returns it for each request. @example `Bearer ${token}` */
  auth?: string | (() => string | Promise<string>);
  /**
   * Gets access tokens from the provider that the card names, and renews them. Use it instead of `auth`.
   * @example { clientId: "billing", clientSecret: process.env.CLIENT_SECRET, issuer: "https://login.example.com" }
   */
  oauth?: ClientOAuthOptions;
  /**
   * Sent where the card's apiKey scheme says. Like `auth`, it goes only to allowed origins, and is masked.
   * @example process.env.AGENT_API_KEY
   */
  apiKey?: string;
  /**
   * Sent with each request. Like `auth`, they go only to allowed origins, and are masked.
   * @example { "X-Team": "billing" }
   */
  headers?: Readonly<Record<string, string>>;
  /**
   * Origins that may receive the credentials, besides the one that you connect to.
   * @example ["https://api.example.com"]
   */
  allowOrigins?: readonly string[];
  /** Sends the credentials with the request for the card, for an agent whose card is private. @example true */
  authenticateCard?: boolean;
  /** Asks the agent for its card, even if this process has a cached one that is still fresh. @example true */
  freshCard?: boolean;
  /**
   * Refuses a card that none of these public keys, a JWK Set or one JWK, has signed, and uses only the fields that the
   * signature covers. `allowPartial` accepts one that leaves the card's empty values out.
   * @example { jwks: { keys: [publicJwk] } }
   */
  verifyCard?: { jwks: object; allowPartial?: boolean };
  /** The URIs of the extensions to ask for. @example ["https://example.com/extensions/citations/v1"] */
  extensions?: readonly string[];
  /**
   * A YAML or JSON file that maps names to cards and credentials, or the URL of a server's list. Not in a browser.
   * @example "agents.yaml"
   */
  registry?: string;

  /**
   * PEM text: the CAs to trust instead of the default ones, and a client certificate. Not in a browser.
   * @example { ca: readFileSync("ca.pem", "utf8") }
   */
  tls?: { ca?: string; cert?: string; key?: string };
  /** The URL of an HTTP proxy. Not on gRPC, and not in a browser. @example "http://proxy.example.com:3128" */
  proxy?: string;
  /** Replaces the built-in `fetch` for HTTP requests. @example (url, init) => fetch(url, init) */
  fetch?: Fetch;

  /**
   * The timeout for each attempt of a call, and for a stream's first event. Default 30 s, and 5 minutes for a send.
   * @example "10s"
   */
  callTimeout?: Duration;
  /** A stream that sends nothing for this long, not even a heartbeat, counts as broken. Default 45 s. @example "2m" */
  idleTimeout?: Duration;
  /** How failed calls are retried. @example { retries: 5, backoff: "500ms" } */
  retry?: RetryOptions;
  /** The maximum size of one response or one event. Default 64 MiB. @example 8 * 2 ** 20 */
  maxResponseBytes?: number;

  /**
   * Called with all traffic, with secrets masked. Errors that it throws are ignored. It turns off the card cache.
   * @example (event) => console.debug(event)
   */
  onWire?: (event: WireEvent) => void;
  /** Aborts the search for the card. @example AbortSignal.timeout(5000) */
  signal?: AbortSignal;
}

export interface RetryOptions {
  /** How many times a failed call is retried. Default 3. @example 5 */
  retries?: number;
  /**
   * The wait before the first retry. It doubles up to 5 s, and is up to half shorter at random. Default 200 ms.
   * @example "500ms"
   */
  backoff?: Duration;
  /** How long to keep retrying an unreachable agent while following a task. Default 5 minutes. @example "30m" */
  patience?: Duration;
  /**
   * Retries a send that may have arrived, even if the card does not say that the agent recognises retries.
   * @example true
   */
  sends?: boolean;
}

export interface CallOptions {
  /** Stops waiting for the call. It cancels nothing on the agent. @example controller.signal */
  signal?: AbortSignal;
  /** The timeout for the whole call, including retries. Default none. @example "30s" */
  timeout?: Duration;
}

export interface UploadOptions {
  /** A name with no path. Default: that of a `File`. @example "video.mp4" */
  filename?: string;
  /** Default: that of a `Blob`. @example "video/mp4" */
  mediaType?: string;
  /**
   * The SHA-256 in hex, if you know it. The agent refuses other bytes.
   * @example createHash("sha256").update(bytes).digest("hex")
   */
  sha256?: string;
  /**
   * Called with the bytes sent so far, and the size if it is known. A retry starts again at 0. In a browser it is
   * called only at the start and at the end.
   * @example (sent, total) => console.error(`${sent} of ${total} bytes`)
   */
  onProgress?: (sent: number, total: number | undefined) => void;
  /** Stops the upload. The agent keeps nothing of it. @example controller.signal */
  signal?: AbortSignal;
}

export interface OpenOptions {
  /** The first byte to read, to resume a download. The hash is then yours to check. Default 0. @example 1_048_576 */
  from?: number;
  /** Stops the download. @example controller.signal */
  signal?: AbortSignal;
}

/** How many bytes of a file have been sent. */
export interface UploadProgress {
  filename?: string;
  sent: number;
  total: number;
}

export interface CorrectOptions extends CallOptions {
  /**
   * Called as a `raw` part is uploaded, which happens when the message is too large for one request.
   * @example ({ filename, sent, total }) => console.error(`${filename}: ${sent} of ${total} bytes`)
   */
  onUpload?: (progress: UploadProgress) => void;
  /** Default: a new UUID. Give a saved one to retry from another process. @example "order-1042-address" */
  messageId?: string;
  /** The message's metadata. @example { source: "phone" } */
  metadata?: JsonObject;
}

/** A request from the agent for input or for authorization. */
export interface Question extends Contents {
  task: Task;
  /** Aborts when the answer is no longer wanted. */
  signal: AbortSignal;
}

export interface FollowOptions extends CallOptions {
  /**
   * Called with the task's id, so that you can save it. It is awaited before the first event is yielded.
   * @example ({ id }) => console.log(`Started task ${id}`)
   */
  onTask?: (task: { id: string; contextId: string }) => unknown;
  /**
   * Answers an `input-required` task. With no callback, or no answer from it, following ends at the pause.
   * @example ({ text }) => (text.includes("order number") ? "1042" : undefined)
   */
  onInput?: (question: Question) => OptionalContent | Promise<OptionalContent>;
  /**
   * Called for an `auth-required` task. If it returns no answer, following waits until the credential reaches the agent
   * in another way.
   * @example ({ text }) => console.log(text)
   */
  onAuth?: (question: Question) => OptionalContent | Promise<OptionalContent>;
  /**
   * Called as a `raw` part is uploaded, which happens when the message is too large for one request.
   * @example ({ filename, sent, total }) => console.error(`${filename}: ${sent} of ${total} bytes`)
   */
  onUpload?: (progress: UploadProgress) => void;
  /** Keeps following through pauses that no callback answers, until the task ends. @example true */
  untilEnd?: boolean;
  /** Polls, even if the agent can stream. @example true */
  poll?: boolean;
  /**
   * Follows through push notifications to this receiver, with no request kept open.
   * @example createPushReceiver({ url: "https://example.com/hook", agent: client })
   */
  push?: PushSource;
}

export interface SendOptions extends FollowOptions {
  /** Makes the message an answer to this task, or a correction if it works and takes those. @example result.id */
  taskId?: string;
  /** Continues this conversation. @example result.contextId */
  contextId?: string;
  /** Default: a new UUID. Give a saved one to retry a send from another process. @example "refund-order-1042" */
  messageId?: string;
  /** The skill to run. Sent as `metadata.skillId`. @example "refund" */
  skill?: string;
  /** The message's metadata. @example { orderId: 1042 } */
  metadata?: JsonObject;
  /** Earlier tasks that the message refers to. @example [result.id] */
  referenceTaskIds?: readonly string[];
  /** The media types that you accept in the result. @example ["application/json"] */
  acceptedOutputModes?: readonly string[];
  /**
   * A webhook for the agent to notify. It cannot be used with `push`.
   * @example { url: "https://example.com/hook", token }
   */
  pushConfig?: TaskPushNotificationConfig;
}
