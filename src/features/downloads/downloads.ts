import type { Feature } from "../../engine/feature.ts";
import { invalidOptions } from "../../protocol/errors.ts";
import type { FeatureEnvironment } from "../environment.ts";
import { download } from "./download.ts";

/** Adds `task.download`. */
export function downloads(env: FeatureEnvironment): Feature {
  return {
    operations: ({ run, checked }) => ({
      async download(source, options) {
        const { agent, caller, id: taskId } = run.task;
        if (run.attempt) return download(env, { agent, caller, taskId }, source, options, run.signal);
        return checked(() => {
          throw invalidOptions(
            "task.download was called outside a step. Call it inside one, or every replay would download again.",
          );
        });
      },
    }),
  };
}
