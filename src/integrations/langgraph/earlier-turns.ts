/**
 * Carries a graph's state from turn to turn. A completed turn keeps its messages and what it wrote to other fields, under
 * its own id. The next turn starts from all of those, so turns that overlap lose nothing, and one that failed leaves nothing.
 */
import { randomUUID } from "node:crypto";
import type { BaseMessage, BaseMessageLike } from "@langchain/core/messages";
import type { BaseChannel } from "@langchain/langgraph";
import type { TaskContext } from "../../index.ts";
import type { MemorySettings } from "../models/options.ts";
import { recallTurns, rememberTurn } from "../models/turns.ts";
import { core, deserialize, langGraph, serialize } from "./framework.ts";
import type { GraphRun } from "./graph-run.ts";
import { isCorrection } from "./messages.ts";
import { type Packed, PackedValues } from "./packed-values.ts";
import type { Pregel } from "./refusals.ts";
import { ALL } from "./step-memory.ts";

const FORMAT = "langgraph";
const WRITES = "langgraph writes ";
const PIECES = "langgraph piece ";
/** LangGraph's own channels, and the fields that belong to one turn. */
const NOT_CARRIED = /^(__|branch:|(messages|structuredResponse|jumpTo|llmInputMessages)$)/;
const STATE_CHANNELS = ["LastValue", "BinaryOperatorAggregate", "DeltaChannel"];

/** Stores the turn's first checkpoint, and resolves to the ids of the earlier messages in it. Call it inside a step. */
export async function recall(
  task: TaskContext,
  graph: Pregel,
  run: GraphRun,
  bounds: MemorySettings,
): Promise<string[]> {
  if (!bounds) return [];
  const stored = "messages" in graph.channels ? await recallTurns(task, FORMAT, bounds) : [];
  const messages = await deserialize<BaseMessage[]>(JSON.stringify([stored]));
  const values: Record<string, unknown> = {
    ...(await recallFields(task, graph)),
    ...(messages.length > 0 && { messages }),
  };
  const versions = Object.fromEntries(Object.keys(values).map((name) => [name, 1]));
  const checkpoint = { ...langGraph.emptyCheckpoint(), channel_values: values, channel_versions: versions };
  if (Object.keys(values).length > 0)
    await run.checkpointer.put(run.config, checkpoint, { source: "update", step: -1, parents: {} }, versions);
  return messages.map(({ id }) => String(id));
}

/** Call it inside a step. */
export async function remember(
  task: TaskContext,
  graph: Pregel,
  run: GraphRun,
  bounds: MemorySettings,
  earlierIds: string[],
): Promise<void> {
  if (!bounds) return;
  const fields = fieldsOf(graph);
  const writes = fields.length > 0 ? await run.checkpointer.history(run.config, fields) : [];
  const lastWrite = new Map(writes.map(([name], index) => [name, index]));
  const needed = writes.filter(
    ([name], index) => graph.channels[name]?.lc_graph_name !== "LastValue" || lastWrite.get(name) === index,
  );
  if (needed.length > 0)
    await task.memory.set(WRITES + task.id, (await new PackedValues(task.memory, PIECES).pack(needed)) as unknown);

  const whole = "messages" in graph.channels ? newMessages((await graph.getState(run.config)).values, earlierIds) : [];
  if (whole.length === 0) return;
  const textOf = (type: string): string[] =>
    whole.flatMap((message) => (message.type === type && !isCorrection(message) && message.text) || []);
  const brief = [
    new core.HumanMessage(textOf("human")[0] ?? "A file"),
    ...whole.filter(isCorrection).map(({ text }) => new core.HumanMessage(text || "A file")),
    new core.AIMessage(textOf("ai").at(-1) ?? "Done"),
  ];
  for (const message of [...whole, ...brief]) if (!message.id) message._updateId(randomUUID());
  const [turn] = JSON.parse(await serialize({ whole, brief }));
  await rememberTurn(task, FORMAT, bounds, turn);
}

/** The messages that this turn has added to the state. */
export function newMessages(state: unknown, earlierIds: string[]): BaseMessage[] {
  const { messages } = (state ?? {}) as { messages?: BaseMessageLike[] };
  const earlier = new Set(earlierIds);
  const all = Array.isArray(messages) ? messages.map(core.coerceMessageLikeToMessage) : [];
  return all.filter(({ id }) => !id || !earlier.has(id));
}

/** Applies the earlier turns' writes through the graph's own reducers. */
async function recallFields(task: TaskContext, graph: Pregel): Promise<Record<string, unknown>> {
  const fields = fieldsOf(graph);
  if (fields.length === 0) return {};
  const pieces = new PackedValues(task.memory, PIECES);
  const channels = new Map<string, BaseChannel>();
  for (const packed of (await task.memory.list<Packed>({ prefix: WRITES, last: ALL })).values()) {
    for (const [name, value] of await pieces.unpack<[string, unknown][]>(packed)) {
      if (!fields.includes(name)) continue;
      const channel = channels.get(name) ?? (graph.channels[name] as BaseChannel).fromCheckpoint(undefined);
      channel.update([value]);
      channels.set(name, channel);
    }
  }
  return Object.fromEntries([...channels].map(([name, channel]) => [name, channel.get()]));
}

function fieldsOf({ channels }: Pregel): string[] {
  // `__previous__` is what an entrypoint saves for its next run.
  const isCarried = (name: string): boolean => name === "__previous__" || !NOT_CARRIED.test(name);
  return Object.keys(channels).filter(
    (name) => isCarried(name) && STATE_CHANNELS.includes(channels[name]?.lc_graph_name ?? ""),
  );
}
