import { type Agent, type AgentDefinition, type Content, defineAgent, type TaskContext } from "../../index.ts";
import { invalidOptions } from "../../protocol/errors.ts";
import * as option from "../../protocol/options.ts";
import { readAgentOptions } from "../models/options.ts";
import { interceptCalls } from "./intercept.ts";
import type { CompiledGraph, LangGraphOptions } from "./options.ts";
import { checkSteerable, prepareGraph, WHAT } from "./refusals.ts";
import { takeTurn } from "./turn.ts";

const callback = option.callback.optional();
const mappingsSchema = option.object({ input: callback, output: callback, onInterrupt: callback });

/**
 * A durable agent from a compiled graph. Each model call and each tool call is a step, and `interrupt()` is a question.
 *
 * @example
 * ```ts
 * export default fromLangGraph(createAgent({ model, tools }), { name: "Support", description: "Refunds parcels" });
 * ```
 */
export function fromLangGraph<State>(graph: CompiledGraph<State>, card: LangGraphOptions<State>): Agent {
  const [settings, { input, output, onInterrupt, ...definition }] = readAgentOptions(card as LangGraphOptions, WHAT);
  const mappings = { input, output, onInterrupt };
  option.parse(mappingsSchema, mappings, WHAT);
  const taken = ["run", "turns", "standIn"].find((name) => name in definition);
  if (taken) throw invalidOptions(`${WHAT} cannot have ${taken}, because the graph does its work.`);
  const prepared = prepareGraph(graph, mappings);
  const steerable = checkSteerable(prepared, card);
  interceptCalls();
  const run = (task: TaskContext): Promise<Content | undefined> =>
    takeTurn(task, prepared, { ...settings, ...mappings, isSteerable: steerable });
  return defineAgent({ ...(definition as AgentDefinition), steerable, run });
}
