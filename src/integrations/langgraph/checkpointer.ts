/** A LangGraph checkpointer on `task.memory`. */
import { isDeepStrictEqual } from "node:util";
import type { RunnableConfig } from "@langchain/core/runnables";
import type { BaseCheckpointSaver, Checkpoint, CheckpointMetadata, CheckpointTuple } from "@langchain/langgraph";
import { hashOf, langGraph } from "./framework.ts";
import { type Packed, PackedValues } from "./packed-values.ts";
import { PendingWrites } from "./pending-writes.ts";
import { ALL, deleteAll, type Entries } from "./step-memory.ts";

const SENDS = "__pregel_tasks";

type Address = { thread_id: string; checkpoint_ns: string; checkpoint_id: string };
type ListOptions = Parameters<BaseCheckpointSaver["list"]>[1];

interface Saved {
  address: Address;
  parentId?: string;
  /** The checkpoint without its values, and its metadata. */
  rest: Packed;
  channels: Record<string, { version: number | string | undefined; value: Packed }>;
}

export class Checkpointer extends langGraph.BaseCheckpointSaver {
  readonly writes: PendingWrites;
  readonly #entries: Entries;
  readonly #prefix: string;
  readonly #values: PackedValues;

  /** All its keys begin with `prefix`. */
  constructor(entries: Entries, prefix: string) {
    super();
    this.#entries = entries;
    this.#prefix = prefix;
    this.#values = new PackedValues(entries, `${prefix}piece `);
    this.writes = new PendingWrites(entries, prefix, this.#values);
  }

  async getTuple(config: RunnableConfig): Promise<CheckpointTuple | undefined> {
    const saved = config.configurable?.thread_id === undefined ? undefined : await this.#find(addressOf(config));
    return saved && this.#toTuple(saved);
  }

  async *list({ configurable = {} }: RunnableConfig, options: ListOptions = {}): AsyncGenerator<CheckpointTuple> {
    const all = await this.#entries.list<Saved>({ prefix: `${this.#prefix}checkpoint `, last: ALL });
    const before: string | undefined = options.before?.configurable?.checkpoint_id;
    const newestFirst = [...all.values()].sort((a, b) => (a.address.checkpoint_id < b.address.checkpoint_id ? 1 : -1));
    let room = options.limit ?? Infinity;
    for (const saved of newestFirst) {
      if (room <= 0) return;
      if (Object.entries(saved.address).some(([name, value]) => (configurable[name] ?? value) !== value)) continue;
      if (before && saved.address.checkpoint_id >= before) continue;
      const tuple = await this.#toTuple(saved);
      const metadata: Record<string, unknown> = { ...tuple.metadata };
      if (Object.entries(options.filter ?? {}).some(([name, value]) => !isDeepStrictEqual(metadata[name], value)))
        continue;
      room--;
      yield tuple;
    }
  }

  async put(
    config: RunnableConfig,
    { channel_values: values, ...checkpoint }: Checkpoint,
    metadata: CheckpointMetadata,
    newVersions: Checkpoint["channel_versions"],
  ): Promise<RunnableConfig> {
    const from = addressOf(config);
    const address = { ...from, checkpoint_id: checkpoint.id };
    const inherited = (from.checkpoint_id && (await this.#find(from))?.channels) || {};
    const channels: Saved["channels"] = {};
    const keep = async (name: string): Promise<void> => {
      const version = checkpoint.channel_versions[name];
      const earlier = inherited[name];
      if (!(name in newVersions) && earlier && earlier.version === version) channels[name] = earlier;
      else if (name in values && (name in newVersions || from.checkpoint_id))
        channels[name] = { version, value: await this.#values.pack(values[name]) };
    };
    const names = Object.keys({ ...inherited, ...values });
    const [rest] = await Promise.all([this.#values.pack([checkpoint, metadata]), ...names.map(keep)]);
    const saved: Saved = { address, parentId: from.checkpoint_id || undefined, rest, channels };
    await this.#entries.set(`${this.#prefix}checkpoint ${placeOf(address)}`, saved);
    return { configurable: address };
  }

  async putWrites(config: RunnableConfig, writes: [string, unknown][], taskId: string, taskPath = ""): Promise<void> {
    const address = addressOf(config);
    if (!address.checkpoint_id) throw new Error("Writes need a checkpoint_id.");
    await this.writes.put(placeOf(address), taskId, taskPath, writes);
  }

  /** Threads share the pieces of their values, so those stay. */
  async deleteThread(threadId: string): Promise<void> {
    for (const kind of ["checkpoint", "writes"])
      await deleteAll(this.#entries, `${this.#prefix}${kind} ${hashOf(threadId)} `);
  }

  /** All writes of a thread's nodes to these channels, the oldest first. */
  async history(config: RunnableConfig, channels: string[]): Promise<[string, unknown][]> {
    const newestFirst: [string, unknown][][] = [];
    let saved = await this.#find(addressOf(config));
    while (saved?.parentId) {
      const parent = { ...saved.address, checkpoint_id: saved.parentId };
      const writes = await this.writes.get(placeOf(parent), (channel) => channels.includes(channel));
      newestFirst.push(writes.map(([, channel, value]) => [channel, value]));
      saved = await this.#find(parent);
    }
    return newestFirst.reverse().flat();
  }

  /** With no id it finds the latest, as ids sort by time. */
  async #find(address: Address): Promise<Saved | undefined> {
    const key = `${this.#prefix}checkpoint ${placeOf(address)}`;
    if (address.checkpoint_id) return this.#entries.get<Saved>(key);
    return [...(await this.#entries.list<Saved>({ prefix: key, last: 1 })).values()][0];
  }

  async #toTuple({ address, parentId, rest, channels }: Saved): Promise<CheckpointTuple> {
    const [checkpoint, metadata] = await this.#values.unpack<[Checkpoint, CheckpointMetadata]>(rest);
    checkpoint.channel_values = {};
    for (const [name, { value }] of Object.entries(channels))
      checkpoint.channel_values[name] = await this.#values.unpack(value);
    const parent = parentId === undefined ? undefined : { ...address, checkpoint_id: parentId };
    // Before version 4 of the format, a checkpoint's sends were among its parent's writes.
    if (checkpoint.v < 4 && parent) {
      const sends = await this.writes.get(placeOf(parent), (channel) => channel === SENDS);
      checkpoint.channel_values[SENDS] = sends.map(([, , send]) => send);
      checkpoint.channel_versions[SENDS] = Math.max(1, ...Object.values(checkpoint.channel_versions).map(Number));
    }
    const pendingWrites = await this.writes.get(placeOf(address));
    const tuple = { config: { configurable: address }, checkpoint, metadata, pendingWrites };
    return parent ? { ...tuple, parentConfig: { configurable: parent } } : tuple;
  }
}

function addressOf({ configurable }: RunnableConfig): Address {
  const { thread_id, checkpoint_ns = "", checkpoint_id = "" } = configurable ?? {};
  if (thread_id === undefined) throw new Error("A checkpoint needs a thread_id.");
  return { thread_id, checkpoint_ns, checkpoint_id };
}

function placeOf({ thread_id, checkpoint_ns, checkpoint_id }: Address): string {
  return `${hashOf(thread_id)} ${hashOf(checkpoint_ns)} ${checkpoint_id}`;
}
