/** Tools that use the task's operations. */

import type { FlexibleSchema, Tool } from "ai";
import { z } from "zod";
import type { Content, DelegateOptions, Json, TaskContext } from "../../index.ts";
import { invalidOptions } from "../../protocol/errors.ts";
import { REFERENCE_SCHEME } from "../../protocol/files.ts";
import type { ToolCall } from "../models/tool-steps.ts";

/** Set on the tool's `execute`, which survives a copy of the tool. */
const OPERATIONS = Symbol("operations");

type WithOperations = (input: unknown, task: TaskContext, call: ToolCall) => unknown;

export interface TaskToolDefinition<Input, Output>
  extends Pick<Tool<Input, Output>, "description" | "title" | "needsApproval"> {
  inputSchema: FlexibleSchema<Input>;
  /** It is replayed like `run`, so whatever has an effect goes in a step. */
  execute(input: Input, task: TaskContext, call: { name: string; id: string }): Output | Promise<Output>;
}

/**
 * A tool that may ask, sleep, delegate or call an MCP server, and is not itself a step.
 *
 * @example
 * ```ts
 * const askUser = taskTool({
 *   description: "Asks the user a question",
 *   inputSchema: z.object({ question: z.string() }),
 *   execute: async ({ question }, task) => (await task.ask("question", question)).text,
 * });
 * ```
 */
export function taskTool<Input, Output>(definition: TaskToolDefinition<Input, Output>): Tool<Input, Output> {
  if (typeof definition?.execute !== "function")
    throw invalidOptions("taskTool needs an execute function: execute(input, task).");
  const refuse = (): never => {
    throw invalidOptions("This tool needs a task. Give it to fromAiSdk, or to durable(task, …).");
  };
  return { ...definition, execute: Object.assign(refuse, { [OPERATIONS]: definition.execute }) } as unknown as Tool<
    Input,
    Output
  >;
}

export function operationsOf({ execute }: Tool): WithOperations | undefined {
  return (execute as { [OPERATIONS]?: WithOperations } | undefined)?.[OPERATIONS];
}

export interface AgentToolOptions<Input> extends DelegateOptions, Pick<Tool<Input>, "needsApproval"> {
  /** Tells the model what the agent is for. @example "Finds a parcel" */
  description: string;
  /** The arguments are sent as a data part. By default the model writes a `message`. @example z.object({ order: z.number() }) */
  inputSchema?: FlexibleSchema<Input>;
}

/**
 * Another agent as a tool. `agent` and the options are those of `task.delegate`, so its questions go to the caller.
 *
 * @example
 * ```ts
 * const trace = agentTool("logistics", { description: "Finds a parcel", budget: { USD: 1 } });
 * ```
 */
export function agentTool<Input = { message: string }>(
  agent: string | URL,
  options: AgentToolOptions<Input>,
): Tool<Input, Json> {
  const { description, inputSchema, needsApproval, ...delegation } = options ?? {};
  if (typeof description !== "string")
    throw invalidOptions("agentTool needs a description, which tells the model what the agent is for.");
  const message = z.object({
    message: z.string().describe("The whole request. The agent sees nothing else of this conversation."),
  });
  return taskTool<Input, Json>({
    description,
    needsApproval,
    inputSchema: inputSchema ?? (message as unknown as FlexibleSchema<Input>),
    async execute(input, task, { name }) {
      const content: Content = inputSchema ? { data: input as Json } : (input as { message: string }).message;
      const { text, data, files } = await task.delegate(name, agent, content, delegation);
      // A stored file's reference is of no use in a model's text, so the caller gets the file itself.
      const stored = files.filter(({ url }) => url?.startsWith(REFERENCE_SCHEME));
      if (delegation.relay !== true && delegation.relay !== "artifacts")
        for (const file of stored) await task.artifact(file.filename ?? name, file);
      const described = files.map((file) => {
        const { filename, mediaType, url } = file;
        return stored.includes(file) ? { filename, mediaType, deliveredToUser: true } : { filename, mediaType, url };
      });
      if (files.length > 0) return { text, data, files: described };
      return data === undefined ? text : text && !delegation.schema ? { text, data } : data;
    },
  });
}
