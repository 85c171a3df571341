import { z } from "zod";
import type { AgentDefinition } from "../../index.ts";
import type { Duration } from "../../protocol/duration.ts";
import { invalidOptions } from "../../protocol/errors.ts";
import { flag, must, struct, text } from "../../protocol/fields.ts";
import { compact } from "../../protocol/json.ts";
import * as option from "../../protocol/options.ts";

/** An `AgentExecutor`. The SDK's own type has private members, and would fit only one copy of the SDK. */
export interface Executor {
  /**
   * Handles one message, and publishes its events to the bus. Errand calls it.
   *
   * @example
   * ```ts
   * const executor: AgentExecutor = {
   *   async execute({ userMessage }, eventBus) {
   *     eventBus.publish(AgentEvent.message({ ...userMessage, messageId: crypto.randomUUID() }));
   *   },
   *   async cancelTask() {},
   * };
   * ```
   */
  execute(requestContext: never, eventBus: never): Promise<void>;
  /**
   * Stops the work on a task. Errand calls it after the task has ended.
   *
   * @example
   * ```ts
   * const cancelTask: AgentExecutor["cancelTask"] = async (taskId) => controllers.get(taskId)?.abort();
   * ```
   */
  cancelTask(taskId: string, eventBus: never): Promise<void>;
}

type Named = Pick<AgentDefinition, "name" | "description">;
/**
 * An `AgentCard`, as the SDK's object or as JSON. The second member of the union lets an object literal have more
 * fields.
 */
export type ExecutorCard = Named | (Named & Record<string, unknown>);

export interface ExecutorOptions extends Pick<AgentDefinition, "id" | "timeout"> {
  /**
   * How long a task may be `input-required` or `auth-required` at a time, before it fails. Default 24 h.
   * @example "4h"
   */
  inputTimeout?: Duration;
  /**
   * Calls `execute` again with the same message if a crash or a shutdown interrupted it. Default false: the task fails.
   * @example true
   */
  rerun?: boolean;
}

const optionsSchema = option.object({
  id: text.optional(),
  timeout: option.duration.optional(),
  inputTimeout: option.duration.refine((ms) => ms > 0, "must be more than 0").optional(),
  rerun: flag.optional(),
});

/** Protobuf has an empty string or list where JSON has nothing. */
const optionalText = text.nullish().transform((given) => given || undefined);
const optionalTexts = z.array(text, must("an array of strings")).nullish();
const nonEmptyTexts = optionalTexts.transform((given) => (given?.length ? given : undefined));

/** The SDK does not validate modes, so cards have "text", and other values that are not media types. */
const modes = optionalTexts.transform((given) => {
  const types = given?.map((mode) => (mode === "text" ? "text/plain" : mode));
  return types?.length ? [...new Set(types.map((mode) => (mode.includes("/") ? mode : "*/*")))] : undefined;
});

function list<Shape extends z.ZodRawShape>(shape: Shape): z.ZodDefault<z.ZodArray<z.ZodObject<Shape>>> {
  return z.array(z.object(shape, must("an object")), must("an array")).default([]);
}

const cardSchema = z.object(
  {
    name: option.name,
    description: optionalText,
    version: optionalText,
    provider: z.object({ organization: optionalText, url: optionalText }, must("an object")).nullish(),
    documentationUrl: optionalText,
    iconUrl: optionalText,
    defaultInputModes: modes,
    defaultOutputModes: modes,
    skills: list({
      id: option.name,
      name: optionalText,
      description: optionalText,
      tags: nonEmptyTexts,
      examples: nonEmptyTexts,
      inputModes: modes,
      outputModes: modes,
    }),
    capabilities: z
      .object(
        {
          extensions: list({
            uri: text,
            description: optionalText,
            required: flag.optional(),
            params: struct.optional(),
          }),
        },
        must("an object"),
      )
      .nullish(),
  },
  must("an object"),
);

export function readArguments(
  executor: Executor,
  card: ExecutorCard,
  options: ExecutorOptions,
): { description: AgentDefinition; inputTimeout?: number; rerun?: boolean } {
  if (typeof executor?.execute !== "function" || typeof executor.cancelTask !== "function") {
    const fix =
      typeof executor === "function" ? "Pass an instance, and not its class." : "Call fromExecutor(executor, card).";
    throw invalidOptions(`The executor must have the methods execute and cancelTask. ${fix}`);
  }
  const { inputTimeout, rerun, ...own } = option.parse(optionsSchema, options, "The call of fromExecutor");
  return { description: compact({ ...describe(card), ...own }), inputTimeout, rerun };
}

function describe(card: ExecutorCard): AgentDefinition {
  const { defaultInputModes, defaultOutputModes, capabilities, provider, skills, ...head } = option.parse(
    cardSchema,
    card,
    "The executor's card",
  );
  const { organization, url } = provider ?? {};
  return {
    ...head,
    description: head.description ?? head.name,
    provider: organization && url ? { organization, url } : undefined,
    inputModes: defaultInputModes,
    outputModes: defaultOutputModes,
    skills: skills.map((skill) => compact({ ...skill, description: skill.description ?? skill.name ?? skill.id })),
    extensions: capabilities?.extensions.map(compact),
  };
}
