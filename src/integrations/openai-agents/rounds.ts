/** Runs the framework until it has an answer and no new correction is waiting. */
import type { AgentInputItem, CallModelInputFilter, RunContext, RunResult } from "@openai/agents";
import { readCorrections } from "../models/corrections.ts";
import type { InputPiece } from "../models/turns.ts";
import { DurableAgents } from "./durable-agents.ts";
import type { Loop } from "./loop.ts";
import { guardrailInput, userItem } from "./messages.ts";
import { durableProvider } from "./model.ts";
import { type SdkAgent, sdk } from "./sdk.ts";

interface Start {
  agent: SdkAgent;
  context: RunContext;
  /** The context's earlier turns. */
  earlier: AgentInputItem[];
  message: InputPiece[];
  maxTurns: number;
  isSteerable: boolean;
}

interface Finished {
  /** The last round's result. */
  result: RunResult<unknown, SdkAgent>;
  /** The whole turn. */
  items: AgentInputItem[];
  /** The caller's message and corrections. */
  said: InputPiece[][];
}

export async function runRounds(loop: Loop, start: Start): Promise<Finished> {
  const { agent, context, earlier, message, maxTurns, isSteerable } = start;
  const runner = new sdk.Runner({
    modelProvider: durableProvider(loop),
    toolNotFoundBehavior: "return_error_to_model",
    // Each replay would export the whole trace again.
    tracingDisabled: true,
  });
  const agents = new DurableAgents(loop, context, guardrailInput([message]));
  const first = agents.copyOf(agent);
  const said = [message];
  const items: AgentInputItem[] = [userItem(message)];

  const readNew = async (): Promise<AgentInputItem[]> => {
    await loop.hooksDone;
    const corrections = await readCorrections(loop.task).catch((error: unknown) => loop.tools.end(error));
    if (corrections.length > 0) agents.message = guardrailInput(corrections);
    said.push(...corrections);
    return corrections.map(userItem);
  };

  for (;;) {
    const callsBefore = loop.modelCalls;
    const state = new sdk.RunState(context, [...earlier, ...items], first, maxTurns - callsBefore);
    const addCorrections: CallModelInputFilter = async ({ modelData, agent: current }) => {
      const fresh = loop.modelCalls > callsBefore ? await readNew() : [];
      if (fresh.length === 0) return modelData;
      for (const { execute } of first.inputGuardrails) await execute({ agent: first, context, input: fresh });
      // This is what the framework does with `addInput`, which it takes only while a run is paused.
      state._generatedItems.push(...fresh.map((item) => new sdk.RunInputItem(item, current)));
      return { ...modelData, input: [...modelData.input, ...fresh] };
    };
    const result = await runner.run(first, state, { callModelInputFilter: isSteerable ? addCorrections : undefined });
    await loop.hooksDone;
    items.push(...result.history.slice(result.input.length));
    // With no call left, a correction stays unread, and the caller is told so.
    const canGoOn = isSteerable && loop.modelCalls < maxTurns && result.interruptions.length === 0;
    const late = canGoOn ? await readNew() : [];
    if (late.length === 0) return { result, items, said };
    items.push(...late);
  }
}
