/** The response types of the routes that show a task's steps and other content. The console imports them. */
import type { Json, JsonObject } from "../protocol/json.ts";
import type { ModelCall } from "../protocol/model-calls.ts";

export interface ErrorView {
  name: string;
  message: string;
  /** The frames, one on each line. */
  stack?: string;
  cause?: ErrorView;
}

/** The error that the task's code threw. */
export interface FailureView extends ErrorView {
  /** The step that it came from. Absent for an error between steps. */
  step?: string;
}

export interface StepAttemptView {
  start: string;
  /** Absent if it is running, or was interrupted. */
  end?: string;
  error?: ErrorView;
  model?: ModelCall;
}

/** A piece of a large value's JSON. Pass `next` as `offset` to get the following piece. */
export interface Excerpt {
  text: string;
  /** Of the whole JSON, in characters. */
  length: number;
  next?: number;
}

export interface StepView {
  /** Identifies the step in its task. */
  key: string;
  name: string;
  outcome: "done" | "failed" | "unfinished";
  /** It ran in the task that this one resumes or runs again, which has its input and its attempts. */
  inherited?: true;
  input?: Json;
  /** In place of a long `input`: the beginning of its JSON. */
  inputExcerpt?: string;
  result?: Json;
  /** In place of a large `result`. */
  resultExcerpt?: Excerpt;
  /** `fields` are the error's own, such as `status`. */
  error?: ErrorView & { code?: string | number; fields?: JsonObject };
  /** The latest attempts, oldest first. `earlierAttempts` counts those that are left out. */
  attempts: StepAttemptView[];
  earlierAttempts?: number;
  /** For a model call: the tools that the model asked for. `input` is JSON text, cut if it is long. */
  toolCalls?: { name: string; input: string }[];
}

export interface StepPage {
  /** In the order in which they ended. Unfinished steps come last. */
  steps: StepView[];
  /** Pass it to get the next page. Absent on the last page. */
  cursor?: string;
  failure?: FailureView;
  /** The server has `hideContent`, so inputs, results and a model's messages are left out. */
  contentHidden?: true;
}

/** The answer of `GET /api/tasks/:id/value`. It is empty if there was no value. */
export interface RowValue {
  value?: Json;
  /** In place of a large `value`: the beginning of its JSON. */
  excerpt?: string;
  /** The task has completed and keeps no copy of this read, and the memory has changed since. */
  changed?: true;
  contentHidden?: true;
}

export interface HeldCall extends Pick<StepView, "input" | "inputExcerpt"> {
  operation: string;
  /** The step had an input, but was cut short before that was stored, or ran in a task that is deleted. */
  inputLost?: true;
  /** Of a question, a delegation or an artifact. */
  content?: string;
}

/** The answer of `GET /api/tasks/:id/hold`. It is empty unless the task has a `mismatch`. */
export interface HoldView {
  was?: HeldCall;
  /** Absent if the code ended before it made a call. */
  now?: HeldCall;
  contentHidden?: true;
}
