/** Runs one call of a tool, with interrupts of its own. */
import type { RunnableConfig } from "@langchain/core/runnables";
import type { Command, Interrupt } from "@langchain/langgraph";
import { toJson } from "../models/tool-steps.ts";
import { type PlaceOf, type Question, scope, type ToolJob } from "./calls.ts";
import { core, deserialize, hashOf, langGraph, serialize } from "./framework.ts";

type ToolConfig = RunnableConfig & { toolCall?: { id?: string }; idempotencyKey?: string };
export type ToolFunction = (input: unknown, manager: unknown, config?: ToolConfig) => Promise<unknown>;

type CommandFields = Pick<Command, "update" | "goto" | "graph" | "resume">;

export function toolJob(
  placeOf: PlaceOf,
  name: string,
  input: unknown,
  config: ToolConfig | undefined,
  execute: (config: ToolConfig) => Promise<unknown>,
): ToolJob {
  const provider = core.AsyncLocalStorageProviderSingleton;
  const ambient: unknown = provider.getInstance().getStore();
  const inherited = { ...provider.getRunnableConfig()?.configurable, ...config?.configurable };
  const [place, id, json] = [placeOf(config), config?.toolCall?.id, toJson(input)];

  const run: ToolJob["run"] = async ({ key, signal, idempotencyKey, answers, unusedAnswers, submit }) => {
    // LangGraph gives a node's answers to its interrupts in the order in which they come, which among parallel tools is
    // chance. So each call gets its own list of answers, and its own namespace for a graph that it runs.
    const resume: unknown[] = [];
    const nextId = (): string => hashOf([key, resume.length]);
    while (nextId() in answers) resume.push(answers[nextId()]);
    const scratchpad = {
      ...inherited.__pregel_scratchpad,
      resume,
      nullResume: undefined,
      interruptCounter: -1,
      subgraphCounter: 0,
    };
    const configurable = {
      ...inherited,
      checkpoint_ns: `${inherited.checkpoint_ns}|call:${key}`,
      __pregel_scratchpad: scratchpad,
      __pregel_resuming: true,
      __pregel_resume_map: unusedAnswers,
      __pregel_send: (writes: [string, unknown][]) =>
        inherited.__pregel_send?.(writes.filter(([channel]) => channel !== "__resume__")),
    };
    const changed = { ...config, configurable, signal, idempotencyKey };
    const finish = async (): Promise<unknown> => resultOf(await execute(changed));
    try {
      const value: unknown = await provider
        .getInstance()
        .run(ambient, () => provider.runWithConfig(changed, () => scope.run({ submit, placeOf }, finish)));
      if (!langGraph.isCommand(value)) return { result: await serialize({ value }) };
      const { update, goto, graph } = value;
      return { result: await serialize({ command: { update, goto, graph, resume: value.resume } }) };
    } catch (error) {
      if (!langGraph.isGraphInterrupt(error)) throw error;
      const isOwn = scratchpad.interruptCounter >= resume.length;
      return { questions: error.interrupts.map((one) => questionOf(isOwn ? { ...one, id: nextId() } : one)) };
    }
  };
  return { call: { kind: "tool", ...place, name, id, input: json, fingerprint: hashOf([name, id, json]) }, run };
}

export async function readToolResult(result: string): Promise<unknown> {
  const { value, command } = await deserialize<{ value?: unknown; command?: CommandFields }>(result);
  return command ? new langGraph.Command(command) : value;
}

export function questionOf({ id, value, response_schema: schema }: Interrupt): Question {
  return { id: id ?? "", value: toJson(value), schema: toJson(schema) };
}

/** A tool that is a generator yields events, and returns its result. */
async function resultOf(output: unknown): Promise<unknown> {
  if (Object.prototype.toString.call(output) !== "[object AsyncGenerator]") return output;
  for (;;) {
    const { done, value } = await (output as AsyncGenerator).next();
    if (done) return value;
  }
}
