import type { ModelMessage } from "ai";
import { type Agent, type AgentDefinition, type Content, defineAgent, type TaskContext } from "../../index.ts";
import { ErrandError, Failed } from "../../protocol/errors.ts";
import { isObject } from "../../protocol/json.ts";
import { type LoopSettings, type MemorySettings, type ModelAgentOptions, readAgentOptions } from "../models/options.ts";
import { toJson } from "../models/tool-steps.ts";
import { readInput, recallTurns, rememberTurn } from "../models/turns.ts";
import { type DurableSettings, type SdkSettings, wrapSettings } from "./durable.ts";
import { checkSettings } from "./refusals.ts";
import { sdk } from "./sdk.ts";
import { isLimit } from "./stopping.ts";

const FORMAT = "ai-sdk";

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
export type AiSdkAgentSettings = ModelAgentOptions & Omit<DurableSettings, "prompt" | "messages" | "timeout">;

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
    throw new ErrandError(
      "INVALID_OPTIONS",
      `${what} cannot have ${taken}. Use instructions, or durable(task, …) in a run of your own.`,
    );
  checkSettings(settings, what);
  const run = (task: TaskContext): Promise<Content | undefined> =>
    takeTurn(task, loop, settings as unknown as DurableSettings);
  return defineAgent({ ...(definition as unknown as AgentDefinition), run });
}

async function takeTurn(
  task: TaskContext,
  loop: LoopSettings & { memory: MemorySettings },
  settings: DurableSettings,
): Promise<Content | undefined> {
  const earlier = await recallTurns<ModelMessage>(task, FORMAT, loop.memory);
  const pieces = await readInput(task);
  const content = pieces.map((piece) =>
    piece.base64 === undefined
      ? ({ type: "text", text: piece.text } as const)
      : ({ type: "file", data: piece.base64, mediaType: piece.mediaType, filename: piece.filename } as const),
  );
  const asked: ModelMessage = { role: "user", content };
  const result = sdk.streamText({
    ...wrapSettings(task, loop, settings),
    messages: [...earlier, asked],
  } as SdkSettings);
  for await (const _ of result.textStream);
  const steps = await result.steps;
  if (await isLimit(settings.stopWhen, steps))
    throw new Failed("The model had no answer after one call, which is the limit (stopWhen).");

  const output = settings.output ?? settings.experimental_output;
  const data = output && output.name !== "text" ? await readOutput(() => result.output) : undefined;
  // ai 7 has the messages of all steps here, and ai 6 in the last step's response.
  const { responseMessages } = result as { responseMessages?: PromiseLike<ModelMessage[]> };
  const added = (await responseMessages) ?? (await result.response).messages;
  const words = content.filter(({ type }) => type === "text");
  const brief: ModelMessage[] = [
    { role: "user", content: words.length > 0 ? words : "A file" },
    { role: "assistant", content: steps.at(-1)?.text || "Done" },
  ];
  await rememberTurn(task, FORMAT, loop.memory, {
    whole: toJson([asked, ...added]) as unknown as ModelMessage[],
    brief,
  });
  return data === undefined ? undefined : { data };
}

async function readOutput(read: () => PromiseLike<unknown>): Promise<ReturnType<typeof toJson>> {
  try {
    return toJson(await read());
  } catch (cause) {
    throw new Failed("The model's answer does not fit the output's schema.", { cause });
  }
}
