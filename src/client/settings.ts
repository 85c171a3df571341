import { z } from "zod";
import { absoluteUrl, flag, identifier, must, strings, struct, text } from "../protocol/fields.ts";
import * as option from "../protocol/options.ts";
import { pushConfig } from "../protocol/schemas.ts";
import { oauthSchema } from "./auth/options.ts";
import { pushSource } from "./following/push-source.ts";
import type { ConnectOptions, FollowOptions, UploadOptions } from "./options.ts";

function callback<Callback>(): z.ZodOptional<z.ZodType<Callback>> {
  return (option.callback as z.ZodType<Callback>).optional();
}

export const isWebUrl = (value: string): boolean => URL.canParse(value) && /^https?:$/.test(new URL(value).protocol);

/** The value is never repeated in the error, as it may be a secret. */
export const headerValue: z.ZodString = text
  .trim()
  .regex(/^[\t -~]*$/, "must be ASCII on one line, as it travels in a header");
const authValue = headerValue.regex(/^\S+ +\S/, 'must start with its scheme, as in "Bearer <token>"');
const pem = text.includes("-----BEGIN", "must be PEM text").transform((value) => value.trim());
const signal = z.instanceof(AbortSignal, must("an AbortSignal")).optional();

/** The binding or the connection sets these headers, so a user's value would be lost or would break the request. */
export const RESERVED_HEADER =
  /^(host|accept|content-(type|length)|connection|keep-alive|transfer-encoding|te|upgrade|expect|a2a-version)$/i;

/** The options that a registry file can hold too. */
export const agentOptions = {
  transport: z.enum(["jsonrpc", "rest", "grpc"], must('"jsonrpc", "rest" or "grpc"')).optional(),
  a2aVersion: z.enum(["1.0", "0.3"], must('"1.0" or "0.3", as text')).optional(),
  auth: authValue.optional(),
  apiKey: headerValue.min(1, "must not be empty").optional(),
  headers: z
    .record(text, headerValue, must("an object of names and values"))
    .refine(
      (headers) => Object.keys(headers).every((name) => /^[\w.-]+$/.test(name)),
      "has a name that no header can have",
    )
    .superRefine((headers, context) => {
      const reserved = Object.keys(headers).find((name) => RESERVED_HEADER.test(name));
      if (reserved) context.addIssue(`has ${reserved}, which the client sets itself`);
    })
    .optional(),
  allowOrigins: z
    .array(
      text
        .refine(isWebUrl, "must be an origin, such as https://agent.example.com")
        .transform((value) => new URL(value).origin),
      must("an array of origins"),
    )
    .optional(),
  authenticateCard: flag.optional(),
  extensions: z
    .array(absoluteUrl.regex(/^[!-+\--~]+$/, "must be one URI in ASCII"), must("an array of URIs"))
    .optional(),
  proxy: text.refine(isWebUrl, "must be a URL such as http://proxy.example.com:3128").optional(),
};

const connectSchema = option.object({
  ...agentOptions,
  auth: z
    .custom<NonNullable<ConnectOptions["auth"]>>()
    .superRefine((given, context) => {
      const problem = typeof given === "function" ? undefined : authValue.safeParse(given).error?.issues[0];
      if (problem) context.addIssue(problem.message);
    })
    .optional(),
  oauth: oauthSchema.optional(),
  registry: option.name.optional(),
  freshCard: flag.optional(),
  verifyCard: option.object({ jwks: struct, allowPartial: flag.optional() }).optional(),
  tls: option
    .object({ ca: pem.optional(), cert: pem.optional(), key: pem.optional() })
    .refine(({ cert, key }) => (cert === undefined) === (key === undefined), "needs both cert and key, or neither")
    .optional(),
  fetch: callback<NonNullable<ConnectOptions["fetch"]>>(),
  callTimeout: option.wait.optional(),
  idleTimeout: option.wait.default(45_000),
  retry: option
    .object({
      retries: option.count(0).default(3),
      backoff: option.wait.default(200),
      patience: option.duration.default(5 * 60_000),
      sends: flag.default(false),
    })
    .prefault({}),
  maxResponseBytes: option.count(1).default(64 * 1024 * 1024),
  onWire: callback<NonNullable<ConnectOptions["onWire"]>>(),
  signal,
});

const consistent = connectSchema.refine(({ auth, oauth }) => !(auth && oauth), {
  path: ["oauth"],
  error: "and auth both give the Authorization header, so leave one out",
});

/** The validated options. Durations are in milliseconds. */
export type Settings = z.output<typeof connectSchema>;

export function parseSettings(options: ConnectOptions): Settings {
  return option.parse(consistent, options, "The client's configuration");
}

export function hasCredentials({ auth, oauth, apiKey, headers = {}, tls }: Settings): boolean {
  return [auth, oauth, apiKey, tls?.cert, ...Object.keys(headers)].some((one) => one !== undefined);
}

/** The Authorization header for one request. */
export async function currentAuth({ auth }: Settings): Promise<string | undefined> {
  if (typeof auth !== "function") return auth?.trim();
  return option.parse(authValue, await auth(), "What the auth function returned");
}

const callOptions = { signal, timeout: option.wait.optional() };
const onUpload = callback<NonNullable<FollowOptions["onUpload"]>>();
const followOptions = {
  ...callOptions,
  onUpload,
  onTask: callback<NonNullable<FollowOptions["onTask"]>>(),
  onInput: callback<NonNullable<FollowOptions["onInput"]>>(),
  onAuth: callback<NonNullable<FollowOptions["onAuth"]>>(),
  untilEnd: flag.optional(),
  poll: flag.optional(),
  push: pushSource.optional(),
};

export const callSchema = option.object(callOptions);
export const subscribeSchema = option.object({ ...callOptions, lastEventId: headerValue.optional() });
export const uploadSchema = option.object({
  signal,
  filename: text.optional(),
  mediaType: text.optional(),
  sha256: text
    .regex(/^[\da-f]{64}$/i, "must be 64 hex digits")
    .toLowerCase()
    .optional(),
  onProgress: callback<NonNullable<UploadOptions["onProgress"]>>(),
});
export const openSchema = option.object({ signal, from: option.count(0).default(0) });
export const correctSchema = option.object({
  ...callOptions,
  onUpload,
  messageId: identifier.min(1, "must not be empty").optional(),
  metadata: struct.optional(),
});
export const followSchema = option.object(followOptions);
export const sendSchema = option.object({
  ...followOptions,
  taskId: identifier.min(1, "must not be empty").optional(),
  contextId: identifier.optional(),
  messageId: identifier.min(1, "must not be empty").optional(),
  skill: option.name.optional(),
  metadata: struct.optional(),
  referenceTaskIds: strings.optional(),
  acceptedOutputModes: strings.optional(),
  pushConfig: pushConfig.optional(),
});

export type FollowSettings = z.output<typeof followSchema>;
export type SendSettings = z.output<typeof sendSchema>;
