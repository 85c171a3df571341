import { codeFor } from "../../agent/versions.ts";
import type { Feature } from "../../engine/feature.ts";
import type { FeatureEnvironment } from "../environment.ts";
import { stopExecutor } from "./executor.ts";
import { takeTurns } from "./take-turns.ts";

/** Runs the agents that have `turns` in place of `run`. */
export function executors(env: FeatureEnvironment): Feature {
  return {
    run: ({ executor }, tools) => executor && takeTurns(env, tools, executor),
    // During a call, the runner aborts the executor. One that has emitted no event needs no abort.
    afterCommit({ current, before, observations }) {
      const executor = codeFor(env.agents, current)?.executor;
      if (!executor || current.features.turn || before.features.responseKind) return;
      if (observations.some(({ kind }) => kind === "stopped")) stopExecutor(executor, current, env.log);
    },
  };
}
