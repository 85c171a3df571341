/** One turn of a conversation: the caller's message goes in, the framework runs, and the answer comes out. */
import type { AgentInputItem, ModelProvider, protocol } from "@openai/agents";
import type { Content, TaskContext } from "../../index.ts";
import { Failed } from "../../protocol/errors.ts";
import type { LoopSettings, MemorySettings } from "../models/options.ts";
import { toJson } from "../models/tool-steps.ts";
import { type InputPiece, readInput, recallTurns, rememberTurn } from "../models/turns.ts";
import { DurableAgents } from "./durable-agents.ts";
import { Loop } from "./loop.ts";
import { durableProvider } from "./model.ts";
import { type SdkAgent, sdk } from "./sdk.ts";

const FORMAT = "openai-agents";

export interface TurnSettings extends LoopSettings {
  memory: MemorySettings;
  maxTurns: number;
  modelProvider?: ModelProvider;
  context?(task: TaskContext): unknown;
}

export async function takeTurn(
  task: TaskContext,
  agent: SdkAgent,
  settings: TurnSettings,
): Promise<Content | undefined> {
  const { memory, maxTurns, modelProvider = new sdk.Runner().config.modelProvider } = settings;
  const context = new sdk.RunContext(await settings.context?.(task));
  const earlier = await recallTurns<AgentInputItem>(task, FORMAT, memory);
  const pieces = await readInput(task);
  const words = pieces.flatMap((piece) => (piece.base64 === undefined ? piece.text : [])).join("\n");
  const asked = sdk.user(pieces.map(contentOf));
  const message = pieces.every(({ base64 }) => base64 === undefined) ? words : [asked];

  const loop = new Loop(task, settings, modelProvider, context.context);
  const runner = new sdk.Runner({
    modelProvider: durableProvider(loop),
    toolNotFoundBehavior: "return_error_to_model",
    // Each replay would export the whole trace again.
    tracingDisabled: true,
  });
  const first = new DurableAgents(loop, context, message).copyOf(agent);
  const result = await runner.run(first, [...earlier, asked], { context, maxTurns }).catch((cause: unknown) => {
    throw explained(cause, maxTurns);
  });
  await loop.hooksDone;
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
    whole: toJson([asked, ...result.output]) as AgentInputItem[],
    brief: toJson([sdk.user(words || "A file"), sdk.assistant(text)]) as AgentInputItem[],
  });
  return data === undefined ? undefined : { data };
}

function contentOf(piece: InputPiece): protocol.UserContent {
  if (piece.base64 === undefined) return { type: "input_text", text: piece.text };
  const url = `data:${piece.mediaType};base64,${piece.base64}`;
  if (piece.mediaType.startsWith("image/")) return { type: "input_image", image: url };
  // OpenAI takes no file without a name.
  return { type: "input_file", file: url, filename: piece.filename ?? `file.${piece.mediaType.split("/")[1]}` };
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
