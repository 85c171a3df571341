/** Makes each of a graph's calls in a step, and gives the graph the recorded result. */
import type { Content, StepAttempt, TaskContext } from "../../index.ts";
import { ErrandError, TimeoutError } from "../../protocol/errors.ts";
import { TOOL_CALL, type ToolActivity } from "../../protocol/tool-calls.ts";
import type { Answer } from "../models/answer.ts";
import { ModelSteps } from "../models/model-steps.ts";
import { shortened, ToolSteps } from "../models/tool-steps.ts";
import type { AnswerText } from "./answer-text.ts";
import type { Entry } from "./call-log.ts";
import type { Answers, Call, ModelJob, ModelOutcome, Question, ToolJob, ToolOutcome } from "./calls.ts";
import { confirmedAnswers } from "./confirmed-answers.ts";
import { hashOf } from "./framework.ts";
import { type GraphRun, outOfSteps } from "./graph-run.ts";
import { runTool } from "./inner-calls.ts";
import { TOP_GRAPH } from "./node-watcher.ts";
import type { Settings } from "./options.ts";
import { askAll } from "./questions.ts";

/** A new run takes two steps for its input, and one for its first node. */
const STEPS_TO_RESTART = 3;

export class CallSteps {
  readonly #task: TaskContext;
  readonly #settings: Settings;
  readonly #run: GraphRun;
  readonly #text: AnswerText;
  /** For each graph, the step of its first call since a person last answered. */
  readonly #firstSteps = new Map<string, number>();
  #count = 0;
  #lastTopCall: Call | undefined;

  constructor(task: TaskContext, settings: Settings, run: GraphRun, text: AnswerText) {
    this.#task = task;
    this.#settings = settings;
    this.#run = run;
    this.#text = text;
  }

  /** `taskId` is that of the task that first saw the call. The graph gets the call's error, so this does not reject. */
  async perform(call: Call, taskId: string): Promise<void> {
    const { callLog, wake } = this.#run;
    // LangGraph counts its steps from each start, so a loop that often pauses would never reach the limit.
    const firstStep = this.#firstSteps.get(call.graph) ?? call.step;
    this.#firstSteps.set(call.graph, firstStep);
    if (call.step - firstStep >= call.recursionLimit) return this.#task.fail(outOfSteps());
    if (call.graph === TOP_GRAPH) this.#lastTopCall = call;
    const [entry, number] = [callLog.add(call), ++this.#count];
    try {
      const result = await (call.kind === "model" ? this.#model(call, entry, number) : this.#tool(call, entry, number));
      callLog.settle(entry, { result });
    } catch (error) {
      // When a failed task is resumed, a call that had failed is made anew.
      if (taskId !== this.#task.id && !entry.request) callLog.remove(entry);
      else callLog.settle(entry, { error });
    }
    wake();
  }

  /** Whether the limit of steps leaves room for a call in another run of the graph. */
  get canRunAgain(): boolean {
    const [call, firstStep] = [this.#lastTopCall, this.#firstSteps.get(TOP_GRAPH)];
    return !call || firstStep === undefined || call.step + STEPS_TO_RESTART - firstStep < call.recursionLimit;
  }

  /** As in LangGraph, the count of steps begins again after the answers. */
  async ask(questions: Question[]): Promise<Answers> {
    const answers = await askAll(this.#task, this.#settings, questions);
    this.#firstSteps.clear();
    return answers;
  }

  async #model(call: ModelJob["call"], entry: Entry, number: number): Promise<string> {
    const [task, run] = [this.#task, this.#run];
    const make = async (isShown: boolean): Promise<ModelOutcome> => {
      const needsBreak = this.#text.needsBreak;
      // After a restart the node has yet to make the call again. Only the size of the prompt is used, and that is recorded.
      const prompt = (entry.request?.job as ModelJob | undefined)?.prompt ?? "x ".repeat(call.tokens * 2);
      const messages = (): unknown[] =>
        Array.isArray(prompt) ? prompt.map(([role, content]) => ({ role, content })) : [];
      const request = {
        provider: call.provider,
        model: call.name,
        prompt,
        settings: (entry.request?.job as ModelJob | undefined)?.settings,
        messages,
        input: number,
        isPrivate: !isShown,
      };
      const work = (answer: Answer): Promise<ModelOutcome> =>
        run.memory.lend(answer.signal, async () => {
          answer.needsBreak = needsBreak;
          return ((await run.jobOf(entry)) as ModelJob).run(answer, { isStep: true });
        });
      // A fallback in the graph may handle a provider's error, but not a budget or an answer that is incomplete.
      return new ModelSteps(task, this.#settings).call(request, work).catch((error: unknown) => {
        const endsTask = error instanceof ErrandError && !(error instanceof TimeoutError);
        return endsTask ? new ToolSteps(task, this.#settings).end(error) : Promise.reject(error);
      });
    };
    return (await (call.isPrivate ? make(false) : this.#text.show(make))).result;
  }

  /** A tool that interrupts runs again from its top, once it has its answers. The node just goes on waiting. */
  async #tool(call: ToolJob["call"], entry: Entry, number: number): Promise<string> {
    const [task, run, settings] = [this.#task, this.#run, this.#settings];
    const key = hashOf([run.prefix, number]);
    const toolCall = { name: call.name, id: call.id ?? `call-${number}`, input: call.input };
    const answers: Answers = {};
    let outcome: ToolOutcome | undefined;
    const work = (attempt: StepAttempt): Promise<ToolOutcome> =>
      run.memory.lend(attempt.signal, async () => {
        const job = (await run.jobOf(entry)) as ToolJob;
        const unusedAnswers = await run.checkpointer.writes.unusedAnswers(answers);
        const setting = { key, signal: attempt.signal, idempotencyKey: attempt.idempotencyKey, answers, unusedAnswers };
        outcome = await runTool(job, setting, { task, settings, attempt, entries: run.memory, prefix: run.prefix });
        return outcome;
      });
    // The step's result is an outcome, but the caller is told of the tool's own, and not of one that has only interrupted.
    const progress = async (content: Content): Promise<void> => {
      const { text, metadata } = content as { text: string; metadata: Record<string, ToolActivity> };
      const activity = metadata[TOOL_CALL] as ToolActivity;
      if (activity.state !== "done" || !outcome) return task.progress(content);
      if (outcome.questions) return;
      const shown = activity.output !== undefined && { output: shownOutput(outcome.result) };
      return task.progress({ text, metadata: { [TOOL_CALL]: { ...activity, ...shown } } });
    };
    const steps = new ToolSteps(Object.create(task, { progress: { value: progress } }), settings);
    for (;;) {
      const recorded = await steps.run(toolCall, work);
      if (!recorded.questions) return recorded.result;
      const rerun = async (): Promise<Question[] | undefined> => (await steps.run(toolCall, work)).questions;
      Object.assign(
        answers,
        await confirmedAnswers(task, recorded.questions, (questions) => this.ask(questions), rerun),
      );
    }
  }
}

function shownOutput(result: string): ToolActivity["output"] {
  const [{ value = null }] = JSON.parse(result);
  return shortened(value);
}
