import { z } from "zod";
import type { AgentDefinition } from "../../index.ts";
import type { Duration } from "../../protocol/duration.ts";
import { ErrandError } from "../../protocol/errors.ts";
import { flag, text } from "../../protocol/fields.ts";
import * as option from "../../protocol/options.ts";

/** The part of an agent's definition that says what it is. */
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
  /** `HANDLER_URL`. Where each message is posted. */
  url?: string;
  /** Sent as a bearer token. `HANDLER_TOKEN`, but only when the URL is from the environment too. */
  token?: string;
  /** Each message starts a task, with retries, cancel, push and questions. Default false: it gets a direct Message. */
  durable?: boolean;
  /** For one call, to its last byte. Default 60 s. */
  callTimeout?: Duration;
  /** How many calls this process makes at once. Default 32. */
  concurrency?: number;
  /** When durable: the attempts after the first. Default 5. */
  retries?: number;
  /** When durable: the wait before the first retry, which doubles with each one. Default 1 s. */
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
  // The variable's token is for the variable's handler, and one process may serve others.
  const bearer = token ?? (url === undefined ? read("HANDLER_TOKEN") : undefined);
  const fault = bearer === undefined ? undefined : option.secretFault(bearer);
  if (fault) refuse(`${token === undefined ? "HANDLER_TOKEN" : "The handler's token"} ${fault}.`);
  const settings = { url: address, token: bearer, durable, callTimeout, concurrency, retries, backoff };
  return [settings, description as Description];
}

/** No error repeats it, as its query may hold a key. */
function checkUrl(given: string | undefined, what: string): string {
  const example = "such as http://127.0.0.1:8080/";
  if (given === undefined) refuse(`${what} is not set. Set it to the URL of your handler, ${example}`);
  const url = URL.canParse(given) ? new URL(given) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) refuse(`${what} must be an http or https URL, ${example}`);
  if (url.username || url.password) refuse(`${what} must hold no user name or password. Give the handler a token.`);
  return url.href;
}

function refuse(message: string): never {
  throw new ErrandError("INVALID_OPTIONS", message);
}
