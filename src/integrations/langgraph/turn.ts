/**
 * One task of a graph. Steps do not nest, so two kinds take turns: "run graph" runs nodes until they need a model or a
 * tool, and each such call is then a step of its own. The checkpoints tell a new process where the nodes had got to.
 */
import type { Content, TaskContext } from "../../index.ts";
import { Failed } from "../../protocol/errors.ts";
import { GRAPH_STEP } from "../../protocol/model-calls.ts";
import { toJson } from "../models/tool-steps.ts";
import { readInput } from "../models/turns.ts";
import { AnswerText } from "./answer-text.ts";
import { CallSteps } from "./call-steps.ts";
import type { Question } from "./calls.ts";
import { confirmedAnswers } from "./confirmed-answers.ts";
import { newMessages, recall, remember } from "./earlier-turns.ts";
import { type Advance, GraphRun } from "./graph-run.ts";
import { messageOf } from "./messages.ts";
import type { Settings } from "./options.ts";
import type { PreparedGraph } from "./refusals.ts";
import { Steering } from "./steering.ts";
import { deleteAll } from "./step-memory.ts";

interface Ending {
  /** The last message's text, if the model wrote it. */
  text?: string;
  result?: Content;
}

export async function takeTurn(
  task: TaskContext,
  graph: PreparedGraph,
  settings: Settings,
): Promise<Content | undefined> {
  const pieces = settings.input ? [] : await readInput(task);
  const input = (): unknown => (settings.input ? settings.input(task) : { messages: [messageOf(pieces)] });
  // A resumed task has a new id, and goes on from the checkpoints of the failed one.
  const run = new GraphRun(task, graph, await task.step("begin turn", () => task.id), input);
  const earlierIds = await task.step("recall", ({ signal }) =>
    run.memory.lend(signal, () => recall(task, graph.pregel, run, settings.memory)),
  );
  const text = new AnswerText(task, settings.artifact);
  const steering = settings.isSteerable ? new Steering(task, run, graph.modelNode) : undefined;
  const ending = await runToEnd(task, settings, run, text, steering, (state) =>
    readEnding(state, settings, earlierIds),
  );
  if (ending.text === "") throw new Failed("The model's answer was empty.");
  if (ending.text) await text.addIfNew(ending.text);
  if (text.isEmpty && ending.result === undefined && !settings.output)
    throw new Failed("The graph ended without an answer. To make one from its state, set output.");
  await task.step("remember", ({ signal }) =>
    run.memory.lend(signal, () => remember(task, graph.pregel, run, settings.memory, earlierIds)),
  );
  await task.step("delete checkpoints", () => deleteAll(task.memory, run.prefix));
  return ending.result;
}

async function runToEnd(
  task: TaskContext,
  settings: Settings,
  run: GraphRun,
  text: AnswerText,
  steering: Steering | undefined,
  read: (state: unknown) => Promise<Ending>,
): Promise<Ending> {
  const steps = new CallSteps(task, settings, run, text);
  const running = new Set<Promise<unknown>>();
  const advance = (): Promise<Advance<Ending>> =>
    task.step(GRAPH_STEP, (attempt): Promise<unknown> => run.advance(attempt, read)) as Promise<Advance<Ending>>;
  const rerun = async (): Promise<Question[] | undefined> => {
    run.resume({});
    const again = await advance();
    return "questions" in again ? again.questions : undefined;
  };
  for (;;) {
    const reached = await advance();
    if ("calls" in reached) {
      if (await steering?.restartsBefore(reached.calls)) continue;
      // A call may have ended after the step last looked.
      const hasNewResults = run.callLog.ended > reached.ended;
      for (const call of reached.calls) {
        const performed: Promise<unknown> = steps.perform(call, reached.taskId).then(() => running.delete(performed));
        running.add(performed);
      }
      // No step runs while all nodes wait, so the task can pause for a question or a backoff.
      if (!reached.isBusy && !hasNewResults && running.size > 0) await Promise.race(running);
      continue;
    }
    await Promise.all(running);
    if ("ending" in reached) {
      // With no step left, a correction stays unread, and the caller is told so.
      if (steps.canRunAgain && (await steering?.restarts())) continue;
      return reached.ending;
    }
    run.resume(await confirmedAnswers(task, reached.questions, (questions) => steps.ask(questions), rerun));
  }
}

async function readEnding(state: unknown, { output }: Settings, earlierIds: string[]): Promise<Ending> {
  if (output) return { result: toJson(await output(state)) as Content | undefined };
  const data = toJson((state as { structuredResponse?: unknown }).structuredResponse);
  if (data !== undefined) return { result: { data } };
  const last = newMessages(state, earlierIds).at(-1);
  return { text: last?.type === "ai" ? last.text : undefined };
}
