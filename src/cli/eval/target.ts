/** What a case runs against: a local chain, or an agent at a URL. */
import type { Json } from "../../protocol/json.ts";
import type { Result } from "../../protocol/result.ts";
import type { Part } from "../../protocol/types.ts";
import type { TestSendOptions } from "../../testing/types.ts";
import type { ScriptStep } from "./case-schema.ts";
import type { Correction } from "./pending-corrections.ts";

/** A step, a tool call or a child of `agent`. A case may call it by `name` or by one of its `aliases`. */
export interface Ran {
  agent: string;
  name: string;
  aliases?: string[];
}

export type ChainActivity = Record<"steps" | "tools" | "children", Ran[]>;

/** One run of a case. */
export interface Session {
  /** With a `taskId` it is an answer. */
  send(parts: Part[], options: TestSendOptions & { taskId?: string }): Promise<Result>;
  /** Resolves when the task has ended or needs its caller. */
  settle(task: Result): Promise<Result>;
  wait(task: Result, ms: number): Promise<Result>;
  cancel(task: Result, reason: string): Promise<Result>;
  close(): Promise<void>;
  /** What only a local agent allows, because A2A has no operation for it. */
  local?: {
    /** `undefined` if no task of the chain waits for this event. */
    sendEvent(
      task: Result,
      name: string,
      data: Json | undefined,
      following: readonly ScriptStep[],
    ): Promise<Result | undefined>;
    /** Call it before each action, with the steps of the script that follow. */
    announce(following: readonly ScriptStep[]): void;
    /** Sends the correction, unless that was done while the task ran. `undefined` if the task never reads it. */
    correct(task: Result, correction: Correction): Promise<Result | undefined>;
    provideCredential(task: Result, credential: string): Promise<Result>;
    activity(): Promise<ChainActivity>;
    /** The errors that the agents' code has thrown, which a caller is not shown. */
    errors(): string[];
  };
}

export interface Target {
  name: string;
  isLocal: boolean;
  open(signal: AbortSignal): Session;
  close(): Promise<void>;
}
