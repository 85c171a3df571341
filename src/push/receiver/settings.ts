import { randomBytes } from "node:crypto";
import { z } from "zod";
import type { Client } from "../../client/client.ts";
import type { Fetch } from "../../client/options.ts";
import { maskUrl } from "../../client/tap.ts";
import { parseUrlWithoutCredentials, sameOrigin } from "../../net/origins.ts";
import type { AgentCard } from "../../protocol/card-types.ts";
import { invalidOptions } from "../../protocol/errors.ts";
import { flag, must, text } from "../../protocol/fields.ts";
import { isObject, quote } from "../../protocol/json.ts";
import * as option from "../../protocol/options.ts";
import { JWKS_PATH, SIGNED_PUSH_EXTENSION } from "../../protocol/push.ts";
import { headerValue } from "../../protocol/schemas.ts";
import { isLogOption, LOG_LEVELS, type Logger, type LogLevel } from "../../telemetry/log.ts";
import type { PushReceiverOptions } from "./options.ts";

const MIN_TOKEN_LENGTH = 16;

/** The issuer and keys to trust. They come from the user, never from a notification. */
export interface Trust {
  issuer: string;
  jwks: string | object;
  fetch?: Fetch;
}

function isWebUrl(value: unknown): boolean {
  return typeof value === "string" && parseUrlWithoutCredentials(value) !== undefined;
}

function isPublicKeySet(value: unknown): boolean {
  const keys: unknown[] = isObject(value) && Array.isArray(value.keys) ? value.keys : [];
  return keys.length > 0 && keys.every((key) => isObject(key) && "kty" in key && !("d" in key || "k" in key));
}

function callback<Name extends keyof PushReceiverOptions>(): z.ZodType<PushReceiverOptions[Name] | undefined> {
  return (option.callback as z.ZodType<PushReceiverOptions[Name]>).optional();
}

const webUrl = text.refine(isWebUrl, "must be an http or https URL with no user name or password");

const schema = option.object({
  url: webUrl,
  agent: z
    .custom<Client>((value) => isObject(value) && typeof value.getTask === "function", must("a client from connect"))
    .optional(),
  onNotification: callback<"onNotification">(),
  isExpected: callback<"isExpected">(),
  token: z
    .custom<string | false>(
      (value) => value === false || headerValue.min(MIN_TOKEN_LENGTH).safeParse(value).success,
      must(`at least ${MIN_TOKEN_LENGTH} characters of ASCII, on one line with no space at either end`),
    )
    .default(() => randomBytes(32).toString("base64url")),
  issuer: webUrl.optional(),
  jwks: z
    .custom<string | object>(
      (value) => isWebUrl(value) || isPublicKeySet(value),
      must("a JWK Set of public keys, or its URL"),
    )
    .optional(),
  fetch: callback<"fetch">(),
  allowUnsigned: flag.default(false),
  maxBodyBytes: option.count(1).default(4 * 1024 * 1024),
  maxTasks: option.count(1).default(10_000),
  pollInterval: option.wait.default(30_000),
  log: z.custom<LogLevel | Logger>(isLogOption, must(`a logger, or one of ${LOG_LEVELS.join(", ")}`)).default("warn"),
});

/** With no `trust`, notifications are unsigned. */
export type ReceiverSettings = z.output<typeof schema> & { trust?: Trust };

export function parseReceiverSettings(options: PushReceiverOptions): ReceiverSettings {
  const settings = option.parse(schema, options, "The push receiver's configuration");
  const { agent, jwks, fetch, token, allowUnsigned } = settings;
  const issuer = (settings.issuer ?? (agent && issuerOn(agent.card)))?.replace(/\/+$/, "");
  // Ignore `allowUnsigned` when there is an issuer, or an attacker could just leave the signature out.
  if (issuer !== undefined) return { ...settings, trust: { issuer, jwks: jwks ?? issuer + JWKS_PATH, fetch } };
  if (jwks !== undefined) throw invalidOptions("The keys in jwks need their issuer. Set issuer.");
  if (!allowUnsigned) {
    const problem = agent
      ? `The card of ${quote(agent.card.name)} does not say that it signs its notifications.`
      : "The receiver must know who signs its notifications: give it an agent or an issuer.";
    throw invalidOptions(`${problem} To trust the token alone, set allowUnsigned (--allow-unsigned).`);
  }
  if (token === false)
    throw invalidOptions("With no signature and no token, anyone could notify. Set token (--push-token).");
  return settings;
}

/** Who signs the agent's notifications, if its card says that they are signed. */
function signedPushIssuer({ capabilities }: AgentCard): string | undefined {
  const issuer = capabilities.extensions?.find(({ uri }) => uri === SIGNED_PUSH_EXTENSION)?.params?.issuer;
  return typeof issuer === "string" ? issuer : undefined;
}

export function issuerOn(card: AgentCard): string | undefined {
  const issuer = signedPushIssuer(card);
  if (issuer === undefined) return undefined;
  const isOwn = ({ url }: { url: string }): boolean => isWebUrl(url) && sameOrigin(new URL(url), new URL(issuer));
  if (isWebUrl(issuer) && card.supportedInterfaces.some(isOwn)) return issuer;
  const problem = `The card gives ${quote(maskUrl(issuer))} as the issuer of its notifications, and the agent is not there.`;
  throw invalidOptions(`${problem} If you trust it, set issuer (--push-issuer).`);
}

/** Throws if the receiver would refuse every notification from this agent. */
export function checkSender({ trust, agent }: ReceiverSettings, card: AgentCard): void {
  const issuer = signedPushIssuer(card);
  if (!trust || issuer === trust.issuer || card === agent?.card) return;
  const does = issuer === undefined ? "does not sign its own" : `signs as ${quote(maskUrl(issuer))}`;
  const problem = `The receiver takes notifications that ${trust.issuer} has signed, and ${quote(card.name)} ${does}.`;
  throw invalidOptions(`${problem} Give this agent a receiver of its own.`);
}
