import type { AgentOutputType, ModelProvider, Agent as OpenAiAgent } from "@openai/agents";
import { z } from "zod";
import { type Agent, type AgentDefinition, defineAgent, type TaskContext } from "../../index.ts";
import { invalidOptions } from "../../protocol/errors.ts";
import { must } from "../../protocol/fields.ts";
import { isObject } from "../../protocol/json.ts";
import * as option from "../../protocol/options.ts";
import { type ModelAgentOptions, readAgentOptions } from "../models/options.ts";
import { checkAgents } from "./refusals.ts";
import { takeTurn } from "./turn.ts";

/** An agent's definition, Errand's options for the loop, and what the framework's `run` would be given. */
export interface OpenAiAgentCard<Context = unknown> extends Omit<ModelAgentOptions, "name" | "description"> {
  /** Default: the agent's name. @example "Support" */
  name?: string;
  /** Default: the agent's `handoffDescription`. @example "Finds late parcels and refunds them" */
  description?: string;
  /** The task fails if this many model calls give no answer. Default 20. @example 50 */
  maxTurns?: number;
  /** Resolves the models that are given by name. Default: the framework's. @example new OpenAIProvider({ baseURL }) */
  modelProvider?: ModelProvider;
  /**
   * Makes a new run context for a task. It is replayed like `run`, and may use the task's operations.
   * @example (task) => ({ customer: task.caller.subject })
   */
  context?(task: TaskContext): Context | Promise<Context>;
}

const runSchema = option.object({
  maxTurns: option.count(1).default(20),
  context: z.custom((value) => typeof value === "function", must("a function, such as (task) => ({ … })")).optional(),
  modelProvider: z
    .custom((value) => isObject(value) && typeof value.getModel === "function", must("a ModelProvider"))
    .optional(),
});

/**
 * A durable agent from an `Agent` of the OpenAI Agents SDK, with its handoffs, guardrails, MCP servers and approvals.
 *
 * @example
 * ```ts
 * const support = new Agent({ name: "Support", model: "gpt-5", tools: [refund] });
 * export default fromOpenAiAgent(support, { description: "Refunds parcels" });
 * ```
 */
export function fromOpenAiAgent<Context, Output extends AgentOutputType>(
  agent: OpenAiAgent<Context, Output>,
  card: OpenAiAgentCard<Context> = {},
): Agent {
  const what = "The card of fromOpenAiAgent";
  const first: unknown = agent;
  const isPricedByName = typeof card?.prices === "function";
  checkAgents(first, isPricedByName);
  const given = { ...card, name: card?.name ?? first.name, description: card?.description ?? first.handoffDescription };
  if (given.description === "")
    throw invalidOptions(`${what} needs a description, as the agent has no handoffDescription.`);
  const [loop, { maxTurns, context, modelProvider, ...definition }] = readAgentOptions(given, what);
  const checked = option.parse(runSchema, { maxTurns, context, modelProvider }, what);
  if ("run" in definition) throw invalidOptions(`${what} cannot have run, as the agent is what runs.`);
  const settings = { ...loop, maxTurns: checked.maxTurns, context, modelProvider };
  const run: AgentDefinition["run"] = (task) => {
    // Tools and handoffs may have been added since the start.
    checkAgents(first, isPricedByName);
    return takeTurn(task, first, settings);
  };
  return defineAgent({ ...definition, run });
}
