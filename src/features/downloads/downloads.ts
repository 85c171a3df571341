import type { Feature } from "../../engine/feature.ts";
import type { Run } from "../../engine/run/run.ts";
import { invalidOptions } from "../../protocol/errors.ts";
import type { FeatureEnvironment } from "../environment.ts";
import { download, link, open } from "./download.ts";

const OUTSIDE_A_STEP = {
  download: "Call it inside one, or every replay would download again.",
  open: "Call it inside one, or in the function that task.file is given, or every replay would read again.",
  link: "Call it inside the step that uses the link, as a link expires and every replay would make another.",
};

/** Adds `task.download`, `task.open` and `task.link`. */
export function downloads(env: FeatureEnvironment): Feature {
  return {
    operations({ run, checked }) {
      const inStep = async <Value>(method: keyof typeof OUTSIDE_A_STEP, work: () => Promise<Value>): Promise<Value> =>
        run.attempt
          ? work()
          : checked(() => {
              throw invalidOptions(`task.${method} was called outside a step. ${OUTSIDE_A_STEP[method]}`);
            });
      const { agent, caller, id: taskId } = run.task;
      const owner = { agent, caller, taskId };
      return {
        download: (source, options) => inStep("download", () => download(env, owner, source, options, run.signal)),
        open: (source, options) => inStep("open", () => open(env, owner, source, options, untilStepEnds(run))),
        link: (part) => inStep("link", () => link(env, part, run.start.requestOrigin)),
      };
    },
  };
}

/** A stream that its step leaves unread would hold a file or a connection for ever. */
function untilStepEnds({ attempt, signal }: Run): AbortSignal {
  if (!attempt || attempt.over) return signal;
  attempt.ending ??= new AbortController();
  return AbortSignal.any([signal, attempt.ending.signal]);
}
