const MIB = 1024 * 1024;

/**
 * A server's size limits. Give only those that you want to change.
 *
 * @example
 * ```ts
 * const limits: Limits = {
 *   requestBytes: 8 * 2 ** 20,
 *   requestValues: 500_000,
 *   jsonDepth: 32,
 *   messageParts: 100,
 *   cardBytes: 2 ** 20,
 *   stepResultBytes: 4 * 2 ** 20,
 *   artifactBytes: 64 * 2 ** 20,
 *   fileBytes: 2 ** 30,
 *   conversationBytes: 4 * 2 ** 20,
 *   pageSize: 50,
 *   pushConfigs: 3,
 *   delegationDepth: 4,
 *   delegateResultBytes: 4 * 2 ** 20,
 *   eventBytes: 64 * 1024,
 *   unreadEvents: 10,
 * };
 * ```
 */
export interface Limits {
  /** Bytes of one request's body, and of one message from an agent. */
  requestBytes: number;
  /** JSON values in one request, including objects and arrays. A parsed value takes far more memory than its text. */
  requestValues: number;
  /** Levels of nesting in a request, a part or a step's result. */
  jsonDepth: number;
  /** Parts in one message. */
  messageParts: number;
  /** Bytes of one Agent Card. */
  cardBytes: number;
  /** Bytes of one step's result as JSON, and of one value in `task.memory`. */
  stepResultBytes: number;
  /** Bytes of all the artifacts of one task, with their parts as JSON. Stored files do not count. */
  artifactBytes: number;
  /** Bytes of one stored file: an upload, or what `task.file` delivers. */
  fileBytes: number;
  /** Bytes that one call of `conversation()` or `memory.list()` returns. */
  conversationBytes: number;
  /** Tasks on one page of ListTasks. */
  pageSize: number;
  /** Push configs on one task. */
  pushConfigs: number;
  /** Levels of delegation below a task. */
  delegationDepth: number;
  /** Bytes of the result of one child. */
  delegateResultBytes: number;
  /** Bytes of one event's body. */
  eventBytes: number;
  /** Unread events of one name that a task keeps, or five times as many of all names. It keeps as many corrections. */
  unreadEvents: number;
}

export const DEFAULT_LIMITS: Readonly<Limits> = {
  requestBytes: 4 * MIB,
  requestValues: 250_000,
  jsonDepth: 64,
  messageParts: 1000,
  cardBytes: MIB,
  stepResultBytes: 16 * MIB,
  artifactBytes: 256 * MIB,
  fileBytes: 5 * 1024 * MIB,
  conversationBytes: 16 * MIB,
  pageSize: 100,
  pushConfigs: 10,
  delegationDepth: 8,
  delegateResultBytes: 16 * MIB,
  eventBytes: MIB,
  unreadEvents: 100,
};

/** Names a limit with its value and its setting: `the limit of 4 MiB (limits.requestBytes)`. */
export function describeLimit(limits: Limits, name: keyof Limits): string {
  const value = limits[name];
  return `the limit of ${name.endsWith("Bytes") ? formatBytes(value) : value} (limits.${name})`;
}

export function formatBytes(bytes: number): string {
  if (bytes % MIB !== 0) return `${bytes} bytes`;
  return bytes % (1024 * MIB) === 0 ? `${bytes / 1024 / MIB} GiB` : `${bytes / MIB} MiB`;
}
