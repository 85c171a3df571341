/** Wraps the tools so that each call is a step, and takes their approvals over from the SDK, which would end its loop. */
import type { Tool, ToolExecutionOptions, ToolSet } from "ai";
import type { StepAttempt, TaskContext } from "../../index.ts";
import { Failed } from "../../protocol/errors.ts";
import { isObject, quote } from "../../protocol/json.ts";
import { type ToolCall, type ToolSteps, toJson } from "../models/tool-steps.ts";
import { operationsOf } from "./task-tools.ts";

/** ai 7's settings for approvals. */
export interface ApprovalSettings {
  toolApproval?: unknown;
  toolsContext?: unknown;
  runtimeContext?: unknown;
}

interface Verdict {
  type: "user-approval" | "denied" | "approved" | "not-applicable";
  reason?: string;
}

export function durableTools(
  task: TaskContext,
  tools: ToolSet,
  steps: ToolSteps,
  approvals: ApprovalSettings,
): ToolSet {
  const wrap = (name: string, tool: Tool): Tool => {
    const { needsApproval: _, onInputAvailable, ...rest } = tool;
    // The model's provider runs this one.
    if (!tool.execute) return tool;
    const execute = async (input: unknown, options: ToolExecutionOptions): Promise<unknown> => {
      const call = { name, id: options.toolCallId, input };
      const rule = ruleFor(tools, call, options, approvals);
      // A rule may look at the outside world, so its verdict is recorded.
      const verdict =
        typeof rule === "function"
          ? await task
              .step(`check ${name}`, async () => verdictOf(await rule()), { input: call.id })
              .catch((error: unknown) => steps.end(error))
          : verdictOf(rule);
      if (verdict.type === "denied")
        throw new Error(`This call is not allowed.${verdict.reason ? ` ${verdict.reason}` : ""}`);
      const declined = verdict.type === "user-approval" && (await steps.approve(call));
      if (declined) throw new Error(declined);
      const withOperations = operationsOf(tool);
      if (withOperations) return steps.runOperations(call, async () => withOperations(input, task, call));
      return steps.run(call, async ({ signal: abortSignal, idempotencyKey }: StepAttempt) => {
        const given = { ...options, abortSignal, idempotencyKey };
        await onInputAvailable?.({ ...given, input });
        const output = await lastOf(await tool.execute?.(input, given));
        // The SDK would turn it into JSON too, unless the tool has a conversion of its own.
        return tool.toModelOutput ? output : asJson(output, name);
      });
    };
    return { ...rest, execute } as Tool;
  };
  return Object.fromEntries(Object.entries(tools).map(([name, tool]) => [name, wrap(name, tool as Tool)]));
}

/** A verdict, or a function that gives one. The SDK's own precedence is kept. */
function ruleFor(
  tools: ToolSet,
  { name, id, input }: ToolCall,
  options: ToolExecutionOptions,
  settings: ApprovalSettings,
): unknown {
  const { toolApproval, toolsContext = {}, runtimeContext = {} } = settings;
  if (typeof toolApproval === "function") {
    const toolCall = { type: "tool-call", toolCallId: id, toolName: name, input };
    return () => toolApproval({ toolCall, tools, toolsContext, runtimeContext, messages: options.messages });
  }
  const rule =
    (isObject(toolApproval) && Object.hasOwn(toolApproval, name) ? toolApproval[name] : undefined) ??
    tools[name]?.needsApproval;
  const { context: toolContext } = options as { context?: unknown };
  return typeof rule === "function" ? () => rule(input, { ...options, toolContext, runtimeContext }) : rule;
}

/** Whatever is not known to allow the call asks the person. */
function verdictOf(status: unknown): Verdict {
  const { type, reason } = isObject(status) ? status : { type: status, reason: undefined };
  if (!status || type === "approved" || type === "not-applicable") return { type: "not-applicable" };
  return type === "denied"
    ? { type, reason: typeof reason === "string" ? reason : undefined }
    : { type: "user-approval" };
}

/** The tool has had its effect by now, so neither a retry nor the model may repeat it. */
function asJson(output: unknown, name: string): unknown {
  try {
    return toJson(output);
  } catch (cause) {
    throw new Failed(`The result of the tool ${quote(name)} is not JSON. Return plain data.`, { cause });
  }
}

/**
 * The key of a tool's call, from the second argument of its `execute`. It is the same if a crash makes the call run again.
 *
 * @example
 * ```ts
 * tool({ inputSchema, execute: ({ amount }, options) => pay(amount, idempotencyKeyOf(options)) });
 * ```
 */
export function idempotencyKeyOf(options: { toolCallId: string }): string {
  return (options as { idempotencyKey?: string }).idempotencyKey ?? options.toolCallId;
}

/** A tool may yield preliminary results before its last. */
async function lastOf(output: unknown): Promise<unknown> {
  if (!isObject(output) || !(Symbol.asyncIterator in output)) return output;
  let last: unknown;
  for await (last of output as unknown as AsyncIterable<unknown>);
  return last;
}
