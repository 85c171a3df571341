import { type Agent, type AgentDefinition, type Content, defineAgent, type TaskContext } from "../../index.ts";
import { invalidOptions } from "../../protocol/errors.ts";
import { isObject } from "../../protocol/json.ts";
import { type ModelAgentOptions, readAgentOptions } from "../models/options.ts";
import type { DurableSettings } from "./durable.ts";
import { checkSettings } from "./refusals.ts";
import { takeTurn } from "./turn.ts";

/** The options of an agent's definition. Every other setting goes to the SDK. */
const DEFINITION = new Set<string>(
  Object.keys({
    ...{ name: 1, description: 1, id: 1, version: 1, provider: 1, documentationUrl: 1, iconUrl: 1, skills: 1 },
    ...{ inputModes: 1, outputModes: 1, extensions: 1, extendedCard: 1, privateCard: 1, streaming: 1, timeout: 1 },
    ...{ pushNotifications: 1, idempotency: 1, budget: 1, partialArtifacts: 1, resume: 1, route: 1, reply: 1 },
    ...{ steerable: 1, overlap: 1, schedules: 1 },
  } satisfies Record<keyof Omit<AgentDefinition, "run" | "turns" | "standIn">, 1>),
);

/** An agent's definition, Errand's options for the loop, and the settings of `streamText`. `timeout` is the agent's. */
export type AiSdkAgentSettings = ModelAgentOptions &
  Omit<DurableSettings, "prompt" | "messages" | "timeout" | "corrections">;

/**
 * A durable agent from the settings of an AI SDK tool loop. It stops after 20 model calls, unless `stopWhen` says otherwise.
 *
 * @example
 * ```ts
 * export default fromAiSdk({ name: "Support", description: "Refunds parcels", model: openai("gpt-5"), tools: { refund } });
 * ```
 */
export function fromAiSdk(given: AiSdkAgentSettings): Agent {
  const what = "The agent of fromAiSdk";
  const [loop, rest] = readAgentOptions({ retries: given?.maxRetries, ...given }, what);
  // An object for `timeout` is the SDK's own.
  const isOwn = ([name, value]: [string, unknown]): boolean =>
    DEFINITION.has(name) && !(name === "timeout" && isObject(value));
  const definition = Object.fromEntries(Object.entries(rest).filter(isOwn));
  const settings = Object.fromEntries(Object.entries(rest).filter((entry) => !isOwn(entry)));
  const taken = ["prompt", "messages", "run"].find((name) => name in settings);
  if (taken)
    throw invalidOptions(`${what} cannot have ${taken}. Use instructions, or durable(task, …) in a run of your own.`);
  if ("corrections" in settings)
    throw invalidOptions(`${what} cannot have corrections. It reads them unless steerable is false.`);
  checkSettings(settings, what);
  const run = (task: TaskContext): Promise<Content | undefined> =>
    takeTurn(task, loop, settings as unknown as DurableSettings);
  return defineAgent({ ...(definition as unknown as AgentDefinition), run });
}
