import type { Content, TaskContext } from "../../index.ts";
import type { AgentSettings, ModelAgentOptions } from "../models/options.ts";

/** What `StateGraph.compile`, `entrypoint`, `createReactAgent` or LangChain's `createAgent` returns. */
export interface CompiledGraph<State = unknown> {
  invoke(input: never, config?: never): Promise<State>;
  withConfig(config: never): unknown;
}

export interface LangGraphOptions<State = unknown> extends ModelAgentOptions {
  /**
   * Makes the graph's input. By default the caller's message is added to `messages`. With it, `steerable` is false by default.
   * @example (task) => ({ topic: task.input.text })
   */
  input?(task: Pick<TaskContext, "id" | "contextId" | "input" | "caller" | "skill" | "metadata">): unknown;
  /**
   * Makes the task's result from the graph's. By default that is `structuredResponse`, if there is one, as a data part.
   * @example (state) => ({ data: state.totals })
   */
  output?(state: State): Content | undefined | Promise<Content | undefined>;
  /**
   * Asks the question of an `interrupt(value)`, and resolves to what that returns. `undefined` leaves it to Errand.
   * It is replayed like `run`.
   * @example async (value, task) => (await task.approve("publish", String(value))).approved
   */
  onInterrupt?(value: unknown, task: TaskContext): unknown;
}

/** The checked options. */
export type Settings = AgentSettings & Pick<LangGraphOptions, "input" | "output" | "onInterrupt">;
