import { type Agent, defineAgent } from "../../index.ts";
import { type Executor, type ExecutorCard, type ExecutorOptions, readArguments } from "./options.ts";
import type { ExecutorPlayer } from "./player.ts";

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
  let loading: Promise<ExecutorPlayer> | undefined;
  // Load the SDK on the first message, so that the other integrations do not have to load it.
  const player = (): Promise<ExecutorPlayer> => {
    loading ??= import("./player.ts").then(({ ExecutorPlayer }) => new ExecutorPlayer(executor));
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
      play: async (turn) => (await player()).play(turn),
      stop: async (taskId) => (await player()).stop(taskId),
    },
  });
}
