/** The API between the browser app and its local process. They ship together, so none of it is public. */
import { z } from "zod";
import type { Finding } from "../card/finding.ts";
import type { Report } from "../check/check.ts";
import type { Reply } from "../client/response-validator.ts";
import type { WireEvent } from "../client/wire-event.ts";
import type { AgentCard } from "../protocol/card-types.ts";
import { struct } from "../protocol/fields.ts";
import type { JsonObject } from "../protocol/json.ts";
import { partSchema } from "../protocol/schemas.ts";

export const LIMITS = {
  /** The size of one request from the app. */
  requestBytes: 16 * 2 ** 20,
  /** The size of one response, or one event. */
  replyBytes: 16 * 2 ** 20,
  streamEvents: 100_000,
  streamBytes: 64 * 2 ** 20,
  /** How much raw traffic is shown. */
  wireBytes: 2 * 2 ** 20,
  notifications: 200,
  notificationBytes: 256 * 2 ** 10,
};

const text = z.string();

export const authSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("none") }),
  /** Uses the local server's token, which the browser never receives. */
  z.object({ kind: z.literal("served") }),
  z.object({ kind: z.literal("bearer"), token: text }),
  z.object({ kind: z.literal("basic"), user: text, password: text }),
  z.object({ kind: z.literal("apiKey"), in: z.enum(["header", "query", "cookie"]), name: text, key: text }),
  z.object({
    kind: z.literal("oauth"),
    flow: z.enum(["clientCredentials", "deviceCode", "authorizationCode"]),
    clientId: text,
    clientSecret: text,
    issuer: text,
    scopes: text,
  }),
]);
export type Auth = z.output<typeof authSchema>;

/** The credentials and headers of a request, with all variables substituted. */
export const callerSchema = z.object({
  auth: authSchema,
  headers: z.array(z.object({ name: text, value: text, secret: z.boolean().optional() })),
  /** Values to mask wherever they appear. */
  secrets: z.array(text),
  /** Values that look like secrets, but that the user has said are not. */
  notSecret: z.array(text).optional(),
  /** For OAuth, which uses the card's security schemes. */
  card: z.object({ url: z.url(), json: struct }).optional(),
});
export type Caller = z.output<typeof callerSchema>;

export const dialectSchema = z.object({
  version: z.enum(["1.0", "0.3"]),
  binding: z.enum(["JSONRPC", "HTTP+JSON", "GRPC"]),
});

export const sendSchema = dialectSchema.extend({
  endpoint: text,
  method: text,
  /** The body exactly as the user typed it. */
  body: text,
  /** Skips the check of the body. */
  raw: z.boolean(),
  /** The id of the document's operation whose `responseSchema` applies. */
  contract: text.optional(),
  caller: callerSchema,
});
export type SendRequest = z.output<typeof sendSchema>;

/** The first line of an upload. The file's bytes follow it. */
export const uploadSchema = sendSchema.pick({ binding: true, caller: true }).extend({
  endpoint: z.url(),
  card: struct,
  filename: text,
  mediaType: text.optional(),
  size: z.int().min(0),
});
export type UploadRequest = z.output<typeof uploadSchema>;

export const downloadSchema = z.object({ card: struct, part: partSchema });
export type DownloadRequest = z.output<typeof downloadSchema>;

export interface SignInPrompt {
  url: string;
  userCode?: string;
}

/** One line of the event stream in the response to a send. The last is an `end`. */
export type ExchangeEvent =
  | { wire: WireEvent }
  | { reply: Reply; at: number; fitsContract?: boolean }
  | { prompt: SignInPrompt }
  | { end: { at: number; failure?: string; breaches: string[] } };

export interface CardResult {
  url: string;
  json: JsonObject;
  card: AgentCard;
  /** The URLs that were tried before this one, each with what it returned. */
  misses: string[];
  findings: Finding[];
  /** The card comes from a document, and was not fetched. */
  isSnapshot?: boolean;
  /** Present only after its interfaces have been probed. */
  probes?: Pick<Report, "passed" | "skipped">;
}

export interface ReceiverAddress {
  url: string;
  token: string;
}

export interface Notification {
  number: number;
  at: number;
  /** "signed": its token and its signature are valid. "token": its token is valid, and the agent does not sign. */
  verdict: "signed" | "token" | "refused";
  /** Why it was refused. */
  reason?: string;
  summary: string;
  body: string;
}

/** The local server that runs next to the workbench, under `errand dev` and `errand demo`. */
export interface Served {
  agents: { name: string; description: string; url: string }[];
  hasToken: boolean;
  /** The origins that may receive its token. */
  origins: string[];
  /** How many times the server has started. */
  starts: number;
  /** Why the last change could not be served. */
  problem?: string;
}

export interface Updates {
  served?: Served;
  /** Changes when the open document does. */
  document?: string;
  notifications: Notification[];
}

export interface Failure {
  error: { code: string; message: string };
}
