/** One turn of a conversation: the caller's message goes in, the framework runs, and the answer comes out. */
import type { AgentInputItem, ModelProvider } from "@openai/agents";
import type { Content, TaskContext } from "../../index.ts";
import { Failed } from "../../protocol/errors.ts";
import type { AgentSettings } from "../models/options.ts";
import { toJson } from "../models/tool-steps.ts";
import { readInput, recallTurns, rememberTurn } from "../models/turns.ts";
import { Loop } from "./loop.ts";
import { wordsIn } from "./messages.ts";
import { runRounds } from "./rounds.ts";
import { type SdkAgent, sdk } from "./sdk.ts";

const FORMAT = "openai-agents";

interface TurnSettings extends AgentSettings {
  maxTurns: number;
  modelProvider?: ModelProvider;
  context?(task: TaskContext): unknown;
}

export async function takeTurn(
  task: TaskContext,
  agent: SdkAgent,
  settings: TurnSettings,
): Promise<Content | undefined> {
  const { memory, maxTurns, isSteerable, modelProvider = new sdk.Runner().config.modelProvider } = settings;
  const context = new sdk.RunContext(await settings.context?.(task));
  const earlier = await recallTurns<AgentInputItem>(task, FORMAT, memory);
  const message = await readInput(task);

  const loop = new Loop(task, settings, modelProvider, context.context);
  const start = { agent, context, earlier, message, maxTurns, isSteerable };
  const { result, items, said } = await runRounds(loop, start).catch((cause: unknown) => {
    throw explained(cause, maxTurns);
  });
  if (result.interruptions.length > 0)
    throw new Failed(
      "A hosted tool asks for an approval, which cannot be durable. Use a function tool with needsApproval.",
    );

  const output: unknown = result.finalOutput;
  if (output === undefined || output === "") throw new Failed("The model's answer was empty.");
  if (loop.toolFailures.has(output)) throw new Failed("The tool that gives the answer failed or was declined.");
  const data = result.lastAgent?.outputType === "text" ? undefined : toJson(output);
  const text = data === undefined ? String(output) : JSON.stringify(data);
  if (data === undefined && !loop.isAnswerShown) await showAnswer(loop, text);
  await rememberTurn<AgentInputItem>(task, FORMAT, memory, {
    whole: toJson(items) as AgentInputItem[],
    brief: toJson([
      ...said.map((pieces) => sdk.user(wordsIn(pieces) || "A file")),
      sdk.assistant(text),
    ]) as AgentInputItem[],
  });
  return data === undefined ? undefined : { data };
}

/** For an answer that has not streamed: one that guardrails had to pass first, or a tool's result. */
async function showAnswer({ task, settings: { artifact }, lastShown }: Loop, text: string): Promise<void> {
  const lead = /\S$/.test(lastShown) ? "\n\n" : "";
  if (artifact !== false) await task.step("answer", ({ write }) => write(artifact, lead + text));
}

function explained(cause: unknown, maxTurns: number): unknown {
  if (cause instanceof sdk.MaxTurnsExceededError)
    return new Failed(`The model had no answer after ${maxTurns} calls, which is the limit (maxTurns).`);
  if (!(cause instanceof sdk.AgentsError)) return cause;
  // The run's state holds the whole conversation, which must stay out of the log.
  cause.state = undefined;
  if (!(cause instanceof sdk.ModelBehaviorError)) return cause;
  return new Failed("The model's answer does not fit the agent's outputType or tools.", { cause });
}
