import type { IfUnrecordable, OrUnrecordable } from "./recordable.ts";

/**
 * Values that an agent keeps for one caller's context, and that no caller sees. They keep their types as a step's result
 * does. Outside a step, a read is recorded and a write happens once. Inside a step, both are live.
 */
export interface Memory {
  /**
   * @example
   * ```ts
   * const city = await task.memory.get<string>("city");
   * ```
   */
  get<Value = unknown>(key: string): Promise<Value | undefined>;

  /**
   * @example
   * ```ts
   * await task.memory.set("city", "Rome");
   * ```
   */
  set<Value>(key: string, value: Value & IfUnrecordable<Value>): OrUnrecordable<Value, Promise<void>>;
  set(key: string, value: unknown): Promise<void>;

  /**
   * @example
   * ```ts
   * await task.memory.delete("city");
   * ```
   */
  delete(key: string): Promise<void>;

  /**
   * The entries in order of key. Task ids sort by time, so tasks that each write under their own id make a log in which
   * none overwrites another.
   *
   * @example
   * ```ts
   * await task.memory.set(`note:${task.id}`, "Prefers trains");
   * const notes = await task.memory.list<string>({ prefix: "note:", last: 10 });
   * ```
   */
  list<Value = unknown>(options?: MemoryListOptions): Promise<Map<string, Value>>;
}

export interface MemoryListOptions {
  /** Only the keys that start with this. @example "note:" */
  prefix?: string;
  /** How many of the last keys to read. Default 100. @example 10 */
  last?: number;
  /** Past this size the first entries are left out. Default, and at most, `limits.conversationBytes`. @example 100_000 */
  maxBytes?: number;
}
