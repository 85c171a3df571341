import type { ModelProvider } from "@openai/agents";
import type { RetryOptions, TaskContext } from "../../index.ts";
import { ModelSteps } from "../models/model-steps.ts";
import type { LoopSettings } from "../models/options.ts";
import { ToolSteps } from "../models/tool-steps.ts";
import { recordingChanges } from "./context-changes.ts";

/** What the models, tools and callbacks of one run share. A replay builds it again. */
export class Loop {
  readonly task: TaskContext;
  readonly settings: LoopSettings;
  /** The user's own, whose models are not steps. */
  readonly modelProvider: ModelProvider;
  readonly models: ModelSteps;
  readonly tools: ToolSteps;
  /** The model calls so far. It is a part of each step's input. */
  modelCalls = 0;
  /** The current agent has output guardrails, which must see its text before the caller does. */
  isGuarded = false;
  /** The text that the caller was last sent. */
  lastShown = "";
  /** The last model call gave an answer, which the caller has. */
  isAnswerShown = false;
  /** What the model was told of tool calls that failed or were declined. None of these is an answer. */
  readonly toolFailures = new Set<unknown>();
  /** Resolves once the lifecycle hooks so far have run. The framework does not wait for them, so the next step must. */
  hooksDone: Promise<void> = Promise.resolve();

  constructor(task: TaskContext, settings: LoopSettings, modelProvider: ModelProvider, context: unknown) {
    this.task = recordingChanges(task, context);
    this.settings = settings;
    this.modelProvider = modelProvider;
    this.models = new ModelSteps(this.task, settings);
    this.tools = new ToolSteps(this.task, settings);
  }

  /** Runs one of the user's callbacks as a step. `key` tells it from others of its name. Its error ends the task. */
  async callback<Value>(
    name: string,
    work: () => Value,
    key?: string | number,
    options?: RetryOptions,
  ): Promise<Awaited<Value>> {
    await this.hooksDone;
    const recorded = this.task.step(name, (): unknown => work(), {
      ...options,
      input: { after: this.modelCalls, key },
    });
    return (await recorded.catch((error: unknown) => this.tools.end(error))) as Awaited<Value>;
  }

  hook(name: string, work: () => Promise<unknown>): void {
    this.hooksDone = this.callback(name, async () => void (await work()));
    // After a cancel, nothing may be left to await it.
    this.hooksDone.catch(() => {});
  }
}
