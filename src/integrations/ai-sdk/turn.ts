/** One turn of a conversation. A correction that comes during the answer starts another round of the loop. */
import type { ModelMessage, StepResult, ToolSet } from "ai";
import type { Content, TaskContext } from "../../index.ts";
import { Failed } from "../../protocol/errors.ts";
import { readCorrections } from "../models/corrections.ts";
import type { AgentSettings } from "../models/options.ts";
import { toJson } from "../models/tool-steps.ts";
import { readInput, recallTurns, rememberTurn } from "../models/turns.ts";
import { Corrections, userMessage } from "./conversation.ts";
import { type DurableSettings, type SdkSettings, wrapSettings } from "./durable.ts";
import { sdk } from "./sdk.ts";
import { isAtLimit, isLimit } from "./stopping.ts";

const FORMAT = "ai-sdk";

export async function takeTurn(
  task: TaskContext,
  loop: AgentSettings,
  settings: DurableSettings,
): Promise<Content | undefined> {
  const earlier = await recallTurns<ModelMessage>(task, FORMAT, loop.memory);
  const turn: ModelMessage[] = [userMessage(await readInput(task))];
  const corrections = loop.isSteerable ? new Corrections(task) : undefined;
  let steps: StepResult<ToolSet>[] = [];
  for (;;) {
    const result = sdk.streamText({
      ...wrapSettings(task, loop, settings, { corrections, earlierSteps: steps }),
      messages: [...earlier, ...turn],
    } as SdkSettings);
    for await (const _ of result.textStream);
    steps = [...steps, ...(await result.steps)];
    if (await isLimit(settings.stopWhen, steps))
      throw new Failed("The model had no answer after one call, which is the limit (stopWhen).");
    // ai 7 has the messages of all steps here, and ai 6 in the last step's response.
    const { responseMessages } = result as { responseMessages?: PromiseLike<ModelMessage[]> };
    const added = (await responseMessages) ?? (await result.response).messages;
    turn.push(...(corrections?.among(added) ?? added));

    // With no call left, a correction stays unread, and the caller is told so.
    const late = corrections && !(await isAtLimit(settings.stopWhen, steps)) ? await readCorrections(task) : [];
    turn.push(...late.map(userMessage));
    if (late.length > 0) continue;

    const output = settings.output ?? settings.experimental_output;
    const data = output && output.name !== "text" ? await readOutput(() => result.output) : undefined;
    await rememberTurn(task, FORMAT, loop.memory, {
      whole: toJson(turn) as unknown as ModelMessage[],
      brief: [...turn.flatMap(userTextOnly), { role: "assistant", content: steps.at(-1)?.text || "Done" }],
    });
    return data === undefined ? undefined : { data };
  }
}

function userTextOnly({ role, content }: ModelMessage): ModelMessage[] {
  if (role !== "user" || typeof content === "string") return [];
  const words = content.filter(({ type }) => type === "text");
  return [{ role, content: words.length > 0 ? words : "A file" }];
}

async function readOutput(read: () => PromiseLike<unknown>): Promise<ReturnType<typeof toJson>> {
  try {
    return toJson(await read());
  } catch (cause) {
    throw new Failed("The model's answer does not fit the output's schema.", { cause });
  }
}
