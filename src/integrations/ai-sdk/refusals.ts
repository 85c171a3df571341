/** The SDK's settings that cannot be durable. */
import type { ToolSet } from "ai";
import { type ErrandError, invalidOptions } from "../../protocol/errors.ts";
import { isObject, quote } from "../../protocol/json.ts";
import { notDurable } from "../models/options.ts";
import type { Model } from "./sdk.ts";

const REFUSED: Record<string, string> = {
  timeout: "it would begin again at each wake. Use callTimeout, toolSteps.timeout or the agent's timeout",
  abortSignal: "an abort would not be recorded. A cancel of the task aborts its calls",
  onChunk: "it would be called again on each replay. The text streams to the caller by itself",
  experimental_transform: "the caller gets the text before it. Use the server's scan, or a model middleware",
  experimental_steering: "its messages would not be recorded",
  experimental_toolCallers: "a tool would run inside another's step. Give the model the tools directly",
  streamRetries: "its waits would not survive a restart. Use retries",
};

export function checkSettings(settings: Record<string, unknown>, what: string): void {
  for (const [name, why] of Object.entries(REFUSED))
    if (settings[name] !== undefined) throw notDurable(what, name, why);
  checkModel(settings.model, what);
  for (const [name, tool] of Object.entries((settings.tools ?? {}) as ToolSet)) {
    const refuse = (why: string): ErrandError => notDurable(what, `the tool ${quote(name)}`, why);
    if (!isObject(tool) || "then" in tool)
      throw invalidOptions(`${what} has ${quote(name)} among its tools, which is not a tool.`);
    if (!tool.execute && tool.type !== "provider")
      throw refuse("it has no execute function. To ask the caller, use taskTool and task.ask");
    if (tool.onInputStart || tool.onInputDelta)
      throw refuse("its onInputStart or onInputDelta would be called again on each replay");
  }
}

export function checkModel(model: unknown, what: string): Model {
  if (typeof model === "string")
    throw notDurable(
      what,
      "a model that is a string",
      `it would be sent to Vercel's gateway unwrapped. Write gateway(${quote(model)}), or use a provider's package`,
    );
  const version = isObject(model) ? model.specificationVersion : undefined;
  if (version === "v3" || version === "v4") return model as Model;
  const problem =
    version === undefined
      ? 'needs a model, such as openai("gpt-5")'
      : `has a model of the provider specification ${version}. Install the version of its package that goes with ai 6 or 7`;
  throw invalidOptions(`${what} ${problem}.`);
}
