import { z } from "zod";
import type { AgentDefinition } from "../../index.ts";
import type { Duration } from "../../protocol/duration.ts";
import { invalidOptions } from "../../protocol/errors.ts";
import { flag, text } from "../../protocol/fields.ts";
import * as option from "../../protocol/options.ts";

/** The fields of an agent's definition that describe it on its card. */
type Description = Pick<
  AgentDefinition,
  | "name"
  | "description"
  | "id"
  | "version"
  | "provider"
  | "documentationUrl"
  | "iconUrl"
  | "skills"
  | "inputModes"
  | "outputModes"
>;

export interface HttpHandlerOptions extends Description {
  /** The URL that each message is posted to. Default: `HANDLER_URL`. @example "http://127.0.0.1:9000/" */
  url?: string;
  /**
   * Sent as a bearer token. Default: `HANDLER_TOKEN`, but only if the URL is from the environment too.
   * @example process.env.ORDERS_TOKEN
   */
  token?: string;
  /**
   * Makes each message start a task, with retries, cancel, push and questions. Default false: each message gets a
   * direct Message.
   * @example true
   */
  durable?: boolean;
  /** The timeout for one call, including the response body. Default 60 s. @example "2m" */
  callTimeout?: Duration;
  /** How many calls this process makes at once. Default 32. @example 8 */
  concurrency?: number;
  /** When durable: how many times a failed call is retried. Default 5. @example 2 */
  retries?: number;
  /** When durable: the wait before the first retry, which doubles with each one. Default 1 s. @example "5s" */
  backoff?: Duration;
}

const ownSchema = option.object({
  url: text.optional(),
  token: text.optional(),
  durable: flag.default(false),
  callTimeout: option.duration.refine((ms) => ms > 0, "must be more than 0").default(60_000),
  concurrency: option.count(1).default(32),
  retries: option.count(0).default(5),
  backoff: option.duration.default(1000),
});

/** `defineAgent` checks these. */
const passedOn = z.unknown().optional();
const schema = option.object({
  name: passedOn,
  description: passedOn,
  id: passedOn,
  version: passedOn,
  provider: passedOn,
  documentationUrl: passedOn,
  iconUrl: passedOn,
  skills: passedOn,
  inputModes: passedOn,
  outputModes: passedOn,
  ...ownSchema.shape,
});

export type Settings = z.output<typeof ownSchema> & { url: string };

export function readOptions(options: HttpHandlerOptions, env: NodeJS.ProcessEnv): [Settings, Description] {
  const { url, token, durable, callTimeout, concurrency, retries, backoff, ...description } = option.parse(
    schema,
    options,
    "The HTTP handler's configuration",
  );
  const read = (name: string): string | undefined => env[name]?.trim() || undefined;
  const address = url === undefined ? checkUrl(read("HANDLER_URL"), "HANDLER_URL") : checkUrl(url, "The handler's url");
  // HANDLER_TOKEN goes only to HANDLER_URL, because one process may serve other handlers too.
  const bearer = token ?? (url === undefined ? read("HANDLER_TOKEN") : undefined);
  const fault = bearer === undefined ? undefined : option.secretFault(bearer);
  if (fault) refuse(`${token === undefined ? "HANDLER_TOKEN" : "The handler's token"} ${fault}.`);
  const settings = { url: address, token: bearer, durable, callTimeout, concurrency, retries, backoff };
  return [settings, description as Description];
}

/** Errors never repeat the URL, because its query may hold a key. */
function checkUrl(given: string | undefined, what: string): string {
  const example = "such as http://127.0.0.1:8080/";
  if (given === undefined) refuse(`${what} is not set. Set it to the URL of your handler, ${example}`);
  const url = URL.canParse(given) ? new URL(given) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) refuse(`${what} must be an http or https URL, ${example}`);
  if (url.username || url.password) refuse(`${what} must hold no user name or password. Give the handler a token.`);
  return url.href;
}

function refuse(message: string): never {
  throw invalidOptions(message);
}
