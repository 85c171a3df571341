/** A tool call as a step, its approval, and which of its errors the model may see. */
import { inspect } from "node:util";
import type { Json, Part, StepAttempt, TaskContext } from "../../index.ts";
import { ErrandError, TimeoutError } from "../../protocol/errors.ts";
import { isObject } from "../../protocol/json.ts";
import { TOOL_CALL, type ToolActivity } from "../../protocol/tool-calls.ts";
import type { LoopSettings } from "./options.ts";

export interface ToolCall {
  name: string;
  id: string;
  /** As the tool gets it. */
  input: unknown;
}

/** The tool has failed in a way that the model can work around. Errand's other errors end the task. */
const FOR_THE_MODEL = [
  ...["CHILD_FAILED", "CHILD_REJECTED", "CHILD_REFUSED", "UNREACHABLE", "INVALID_RESULT"],
  ...["MCP_TOOL_FAILED", "MCP_UNAVAILABLE", "OUTBOUND_FAILED", "OUTBOUND_REFUSED"],
];

export class ToolSteps {
  readonly #task: TaskContext;
  readonly #settings: LoopSettings;

  constructor(task: TaskContext, settings: LoopSettings) {
    this.#task = task;
    this.#settings = settings;
  }

  /** Runs the tool once. It rejects only with an error that is for the model. */
  run<Value>(call: ToolCall, work: (attempt: StepAttempt) => Promise<Value>): Promise<Value> {
    const { name, id, input } = call;
    const attributes = { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name, "gen_ai.tool.call.id": id };
    const options = {
      ...this.#settings.toolSteps,
      input: { id, arguments: toJson(input) },
      span: { name: `execute_tool ${name}`, attributes },
    };
    const recorded = this.#task.step(
      name,
      (attempt): Promise<unknown> => this.#withProgress(call, () => work(attempt)),
      options,
    );
    // Here a timeout is the step's own.
    return recorded.catch((error: unknown) =>
      error instanceof TimeoutError ? Promise.reject(error) : this.#rethrowOrEnd(error),
    ) as Promise<Value>;
  }

  /** For a tool that uses the task's operations, and so is replayed like `run`. */
  runOperations<Value>(call: ToolCall, work: () => Promise<Value>): Promise<Value> {
    return this.#withProgress(call, work).catch((error: unknown) => this.#rethrowOrEnd(error));
  }

  /** Resolves to nothing after a yes, and otherwise to what the model is to be told. */
  async approve({ name, id, input }: ToolCall): Promise<string | undefined> {
    const shown = toJson(input) ?? {};
    const activity: ToolActivity = { id, name, state: "awaiting approval", input: shown };
    const question = {
      text: `Run ${name} with these arguments?\n${JSON.stringify(shown, null, 2)}`,
      metadata: { [TOOL_CALL]: activity },
    };
    const { approved, note } = await this.#task
      .approve(name, question, this.#settings.approval)
      .catch((error: unknown) => this.end(error));
    if (approved) return undefined;
    await this.#task.progress(activityPart(`${name} was declined`, { id, name, state: "declined" }));
    return `The person declined this call, so it was not run.${note ? ` Their note: ${note}` : ""}`;
  }

  /** Ends the task, which a framework that catches errors would not. */
  end(error: unknown): Promise<never> {
    // The task has ended already, and the error lets the code's `finally` blocks run.
    return this.#task.signal.aborted ? Promise.reject(error) : this.#task.fail(error);
  }

  #rethrowOrEnd(error: unknown): Promise<never> {
    return error instanceof ErrandError && !FOR_THE_MODEL.includes(error.code)
      ? this.end(error)
      : Promise.reject(error);
  }

  async #withProgress<Value>({ name, id, input }: ToolCall, work: () => Promise<Value>): Promise<Value> {
    const report = (text: string, state: ToolActivity["state"], content?: object): Promise<void> =>
      this.#task.progress(activityPart(text, { id, name, state, ...content }));
    const shows = this.#settings.show.toolResults;
    void report(`Running ${name}`, "running", shows ? { input: toJson(input) } : undefined);
    try {
      const value = await work();
      void report(`Ran ${name}`, "done", shows ? { output: shortened(toJson(value)) } : undefined);
      return value;
    } catch (error) {
      void report(`${name} failed`, "failed");
      // The model is told an error's message, which a plain object does not have.
      throw isObject(error) && typeof error.message !== "string"
        ? new Error(inspect(error, { breakLength: Infinity }))
        : error;
    }
  }
}

/** A progress message must stay well below the limit on messages. */
const MAX_SHOWN_LENGTH = 100_000;

export function shortened(value: Json | undefined): Json | undefined {
  const json = JSON.stringify(value) ?? "";
  return json.length <= MAX_SHOWN_LENGTH ? value : `${json.slice(0, MAX_SHOWN_LENGTH)}…`;
}

function activityPart(text: string, activity: ToolActivity): Part {
  return { text, metadata: { [TOOL_CALL]: activity } };
}

/** The value as a model is given it. */
export function toJson(value: unknown): Json | undefined {
  const json = JSON.stringify(value, (_key, inner: unknown) => {
    if (typeof inner === "bigint") return String(inner);
    return inner instanceof Map || inner instanceof Set ? [...inner] : inner;
  });
  return json === undefined ? undefined : JSON.parse(json);
}
