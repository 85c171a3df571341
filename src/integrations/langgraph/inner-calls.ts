/** Steps do not nest, so the calls that a tool makes are recorded in the memory. The caller sees nothing of them. */
import type { StepAttempt, TaskContext } from "../../index.ts";
import { Answer } from "../models/answer.ts";
import type { LoopSettings } from "../models/options.ts";
import type { Job, ModelJob, ToolJob, ToolOutcome, ToolSetting } from "./calls.ts";
import { hashOf, langGraph } from "./framework.ts";
import type { Entries } from "./step-memory.ts";

interface ToolEnvironment {
  task: TaskContext;
  settings: LoopSettings;
  attempt: StepAttempt;
  entries: Entries;
  prefix: string;
}

export async function runTool(
  job: ToolJob,
  setting: Omit<ToolSetting, "submit">,
  environment: ToolEnvironment,
): Promise<ToolOutcome> {
  const counts = new Map<string, number>();
  const started: Promise<string>[] = [];
  const once = async (inner: Job): Promise<string> => {
    const like = hashOf([inner.call.node, inner.call.fingerprint]);
    counts.set(like, (counts.get(like) ?? 0) + 1);
    const key = hashOf([setting.key, like, counts.get(like)]);
    const recorded = await environment.entries.get<string>(`${environment.prefix}call ${key}`);
    if (recorded !== undefined) return recorded;
    const outcome =
      "prompt" in inner
        ? await runModel(inner, environment)
        : await runTool(inner, { ...setting, key, idempotencyKey: key }, environment);
    if (outcome.questions)
      throw new langGraph.GraphInterrupt(
        outcome.questions.map(({ id, value, schema }) => ({ id, value, response_schema: schema as never })),
      );
    await environment.entries.set(`${environment.prefix}call ${key}`, outcome.result);
    return outcome.result;
  };
  const submit = (inner: Job): Promise<string> => {
    const result = once(inner);
    started.push(result);
    return result;
  };
  try {
    return await job.run({ ...setting, submit });
  } finally {
    // When one of several parallel calls interrupts, the others must still be recorded.
    await Promise.allSettled(started);
  }
}

async function runModel(job: ModelJob, { task, settings, attempt }: ToolEnvironment): Promise<ToolOutcome> {
  const request = { provider: job.call.provider, model: job.call.name, prompt: job.prompt, isPrivate: true };
  const hidden = { ...settings, show: { reasoning: false, toolResults: false } };
  const answer = new Answer(task, hidden, request, { ...attempt, signal: attempt.signal, annotate() {} }, false);
  try {
    return { result: (await job.run(answer, { isStep: false })).result };
  } catch (error) {
    await answer.failed(error);
    throw error;
  }
}
