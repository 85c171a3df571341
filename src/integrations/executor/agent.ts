import { type Agent, defineAgent } from "../../index.ts";
import type { ExecutorAdapter } from "./adapter.ts";
import { type Executor, type ExecutorCard, type ExecutorOptions, readArguments } from "./options.ts";

/**
 * Makes an agent from an unchanged `AgentExecutor` of `@a2a-js/sdk` 1.x.
 *
 * @example
 * ```ts
 * const agent = fromExecutor(executor, { name: "Echo", description: "Repeats a message" }, { rerun: true });
 * await serve(agent);
 * ```
 */
export function fromExecutor(executor: Executor, card: ExecutorCard, options: ExecutorOptions = {}): Agent {
  const { description, inputTimeout, rerun } = readArguments(executor, card, options);
  let loading: Promise<ExecutorAdapter> | undefined;
  // Load the SDK on the first message, so that the other integrations do not have to load it.
  const adapter = (): Promise<ExecutorAdapter> => {
    loading ??= import("./adapter.ts").then(({ ExecutorAdapter }) => new ExecutorAdapter(executor));
    return loading;
  };
  const skills = description.skills?.map(({ id }) => id) ?? [];
  return defineAgent({
    ...description,
    // An executor may use `skillId` for its own purposes, so an unknown one is not refused.
    route: ({ message }) => skills.find((id) => id === message.metadata?.skillId) ?? skills[0],
    turns: {
      inputTimeout,
      rerun,
      play: async (turn) => (await adapter()).play(turn),
      stop: async (taskId) => (await adapter()).stop(taskId),
    },
  });
}
