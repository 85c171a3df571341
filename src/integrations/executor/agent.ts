import { type Agent, defineAgent } from "../../index.ts";
import { type Executor, type ExecutorCard, type ExecutorOptions, readArguments } from "./options.ts";
import type { ExecutorPlayer } from "./player.ts";

/** An agent whose work is done by an unchanged `AgentExecutor` of `@a2a-js/sdk` 1.x. */
export function fromExecutor(executor: Executor, card: ExecutorCard, options: ExecutorOptions = {}): Agent {
  const { description, inputTimeout, rerun } = readArguments(executor, card, options);
  let loading: Promise<ExecutorPlayer> | undefined;
  // The SDK is loaded for the first message, so that the other integrations do not pay for it.
  const player = (): Promise<ExecutorPlayer> => {
    loading ??= import("./player.ts").then(({ ExecutorPlayer }) => new ExecutorPlayer(executor));
    return loading;
  };
  const skills = description.skills?.map(({ id }) => id) ?? [];
  return defineAgent({
    ...description,
    // An executor may mean something of its own by `skillId`, so one that names no skill is not refused.
    route: ({ message }) => skills.find((id) => id === message.metadata?.skillId) ?? skills[0],
    turns: {
      inputTimeout,
      rerun,
      play: async (turn) => (await player()).play(turn),
      stop: async (taskId) => (await player()).stop(taskId),
    },
  });
}
