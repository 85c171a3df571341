/** Writes tool activity and approvals to the chat, as dynamic tool parts. */
import type { DynamicToolUIPart, UIMessage, UIMessageChunk } from "ai";
import { isObject } from "../../../protocol/json.ts";
import { TOOL_CALL, type ToolActivity } from "../../../protocol/tool-calls.ts";
import type { Part } from "../../../protocol/types.ts";
import { addEditablePart } from "./editable-part.ts";

/** The agent runs the tools. Without `providerExecuted`, the SDK would ask the page to. */
const REMOTE = { dynamic: true, providerExecuted: true } as const;

export function activityOf({ metadata }: Part): ToolActivity | undefined {
  const call = metadata?.[TOOL_CALL];
  return isObject(call) && typeof call.id === "string" && typeof call.name === "string"
    ? (call as ToolActivity)
    : undefined;
}

/** The SDK finds an approval by its id in the whole chat, so a question that is put again needs another id. */
export function approvalId(questionId: string, messageId: string): string {
  return `${questionId}/${messageId}`;
}

export function isApprovalOf(questionId: string, approval: { id: string } | undefined): boolean {
  return approval?.id.startsWith(approvalId(questionId, "")) ?? false;
}

export class ToolParts {
  /** The calls that have a part. A second `tool-input-available` could add a second part. */
  readonly #known = new Set<string>();
  /** The output to show for each running call, if the report of its end is missed. */
  readonly #running = new Map<string, unknown>();
  /** The last state written for each approval. */
  readonly #approvals = new Map<string, string>();

  /** `continued` is the message that an approval response continues. */
  constructor(continued: UIMessage | undefined) {
    for (const part of continued?.parts ?? []) {
      if (part.type !== "dynamic-tool") continue;
      this.#known.add(part.toolCallId);
      if (part.state === "input-available") this.#running.set(part.toolCallId, null);
      if (part.state === "output-available" && part.preliminary) this.#running.set(part.toolCallId, part.output);
    }
  }

  *approval(key: string, part: DynamicToolUIPart): Generator<UIMessageChunk> {
    const { toolCallId, toolName, input, title, state } = part;
    if (this.#approvals.get(key) === state) return;
    this.#approvals.set(key, state);
    const isNew = !this.#known.has(toolCallId);
    this.#known.add(toolCallId);
    // No chunk of ai 6 records a past decision, and without it the SDK's validation refuses a denied part.
    if (isNew && state === "output-denied" && (yield* addEditablePart(key, part))) return;
    // The SDK sends a response only when all tools of the last step are done, so an approval gets a step of its own.
    if (isNew && state === "approval-requested") yield { type: "start-step" };
    if (isNew) yield { type: "tool-input-available", toolCallId, toolName, input, title, ...REMOTE };
    if (state === "approval-requested" || (isNew && state === "output-denied")) {
      this.#running.delete(toolCallId);
      yield { type: "tool-approval-request", toolCallId, approvalId: part.approval.id };
    }
    if (state === "output-denied") yield { type: "tool-output-denied", toolCallId };
    if (state === "output-error") yield { type: "tool-output-error", toolCallId, errorText: part.errorText, ...REMOTE };
    if (state !== "output-available") return;
    // An approved tool has yet to run. An approval with no tool has the question's id, and is done.
    const preliminary = !isApprovalOf(toolCallId, part.approval);
    if (preliminary) this.#running.set(toolCallId, part.output);
    yield { type: "tool-output-available", toolCallId, output: part.output, preliminary, ...REMOTE };
  }

  *activity({ id: toolCallId, name, state, input = {}, output = null }: ToolActivity): Generator<UIMessageChunk> {
    // An approval's own part shows these.
    if (state === "awaiting approval" || state === "declined") return;
    if (!this.#known.has(toolCallId)) {
      this.#known.add(toolCallId);
      this.#running.set(toolCallId, null);
      yield { type: "tool-input-available", toolCallId, toolName: name, input, ...REMOTE };
    }
    if (state === "running") return;
    this.#running.delete(toolCallId);
    yield state === "done"
      ? { type: "tool-output-available", toolCallId, output, ...REMOTE }
      : { type: "tool-output-error", toolCallId, errorText: `${name} failed.`, ...REMOTE };
  }

  /** When the task has ended, no tool may still look as if it runs. */
  *end(completed: boolean): Generator<UIMessageChunk> {
    const errorText = "The task ended with no report of this tool's result.";
    for (const [toolCallId, output] of this.#running) {
      yield completed
        ? { type: "tool-output-available", toolCallId, output, ...REMOTE }
        : { type: "tool-output-error", toolCallId, errorText, ...REMOTE };
    }
    this.#running.clear();
  }
}
