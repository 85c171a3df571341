/** What a graph's nodes have written since a checkpoint. Each node's writes are one entry, so they are stored all or none. */
import type { Interrupt } from "@langchain/langgraph";
import type { Packed, PackedValues } from "./packed-values.ts";
import { ALL, type Entries } from "./step-memory.ts";

const INTERRUPT = "__interrupt__";
/** A later write to one of these channels replaces the earlier. Of any other write, the first is kept. */
const REPLACED: Record<string, number> = { __error__: -1, __scheduled__: -2, [INTERRUPT]: -3, __resume__: -4 };

interface NodeWrites {
  taskId: string;
  taskPath: string;
  writes: { index: number; channel: string; value: Packed }[];
  /** The ids of the interrupts that the node waits at. */
  interrupts?: string[];
}

type Write = [taskId: string, channel: string, value: unknown];

export class PendingWrites {
  readonly #entries: Entries;
  readonly #prefix: string;
  readonly #values: PackedValues;
  readonly #lastPuts = new Map<string, Promise<void>>();

  constructor(entries: Entries, prefix: string, values: PackedValues) {
    this.#entries = entries;
    this.#prefix = prefix;
    this.#values = values;
  }

  /** `place` names the checkpoint. */
  put(place: string, taskId: string, taskPath: string, writes: [string, unknown][]): Promise<void> {
    const key = `${this.#prefix}writes ${place} ${taskId}`;
    const merge = (): Promise<void> => this.#merge(key, { taskId, taskPath, writes: [] }, writes);
    const put = this.#lastPuts.get(key)?.then(merge) ?? merge();
    this.#lastPuts.set(key, put);
    return put;
  }

  /** In the order in which LangGraph applies them. */
  async get(place: string, wanted: (channel: string) => boolean = () => true): Promise<Write[]> {
    const nodes = await this.#entries.list<NodeWrites>({ prefix: `${this.#prefix}writes ${place} `, last: ALL });
    const byPath = [...nodes.values()].sort((a, b) => Buffer.compare(Buffer.from(a.taskPath), Buffer.from(b.taskPath)));
    const found: Write[] = [];
    for (const { taskId, writes } of byPath)
      for (const { channel, value } of writes)
        if (wanted(channel)) found.push([taskId, channel, await this.#values.unpack(value)]);
    return found;
  }

  /** Leaves out the answers that a node has gone past. LangGraph would give such an answer to the node's next interrupt. */
  async unusedAnswers(answers: Record<string, unknown>): Promise<Record<string, unknown>> {
    const unused: Record<string, unknown> = {};
    for (const [id, answer] of Object.entries(answers)) {
      const key = await this.#entries.get<string>(`${this.#prefix}interrupt ${id}`);
      if (key && (await this.#entries.get<NodeWrites>(key))?.interrupts?.includes(id)) unused[id] = answer;
    }
    return unused;
  }

  async #merge(key: string, empty: NodeWrites, given: [string, unknown][]): Promise<void> {
    const values = await Promise.all(given.map(([, value]) => this.#values.pack(value)));
    const stored = (await this.#entries.get<NodeWrites>(key)) ?? empty;
    const writes = new Map(stored.writes.map((write) => [write.index, write]));
    for (const [position, [channel]] of given.entries()) {
      const index = Object.hasOwn(REPLACED, channel) ? (REPLACED[channel] as number) : position;
      if (index < 0 || !writes.has(index)) writes.set(index, { index, channel, value: values[position] as Packed });
    }
    const raised = given.flatMap(([channel, value]) =>
      channel === INTERRUPT ? (value as Interrupt | Interrupt[]) : [],
    );
    const ids = raised.flatMap((interrupt) => interrupt?.id ?? []);
    // The node that raised an interrupt writes it first, and then each graph around that node.
    for (const owner of ids.map((id) => `${this.#prefix}interrupt ${id}`))
      if (!(await this.#entries.get(owner))) await this.#entries.set(owner, key);
    await this.#entries.set(key, {
      ...stored,
      writes: [...writes.values()].sort((a, b) => a.index - b.index),
      interrupts: ids.length > 0 ? ids : stored.interrupts,
    });
  }
}
