/** A graph's model calls and tool calls, as they are handed to Errand. */
import { AsyncLocalStorage } from "node:async_hooks";
import type { RunnableConfig } from "@langchain/core/runnables";
import type { Json } from "../../index.ts";
import type { Answer, ModelRequest } from "../models/answer.ts";

/** Where in the graph a call is made. */
export interface Place {
  /** The run of the node. It has the same name after a restart, and none if no node is running. */
  node: string;
  /** The run of the graph or subgraph that the node is in. */
  graph: string;
  step: number;
  recursionLimit: number;
}

/** What the journal knows of a call. */
export type Call = Place & {
  /** The model's or the tool's name. */
  name: string;
  /** A hash of the prompt, or of the tool call. */
  fingerprint: string;
} & (
    | { kind: "model"; provider: string; isPrivate: boolean; tokens: number }
    | { kind: "tool"; id?: string; input?: Json }
  );

export interface Question {
  id: string;
  value?: Json;
  /** The JSON Schema of its answer. */
  schema?: Json;
}

/** By the id of the interrupt. */
export type Answers = Record<string, unknown>;

/** `result` is serialized, so that the graph gets the same on a first run and after a restart. */
export interface ModelOutcome {
  result: string;
  text: string;
}

export type ToolOutcome = { result: string; questions?: undefined } | { questions: Question[] };

export interface ToolSetting {
  /** The same for each attempt of this call, and for no other call. */
  key: string;
  signal: AbortSignal;
  idempotencyKey: string;
  answers: Answers;
  /** Those of `answers` that a graph inside the tool still waits for. */
  unusedAnswers: Answers;
  /** Takes the calls that the tool makes itself. */
  submit: Submit;
}

export interface ModelJob {
  call: Call & { kind: "model" };
  prompt: ModelRequest["prompt"];
  settings: ModelRequest["settings"];
  run(answer: Answer, options: { isStep: boolean }): Promise<ModelOutcome>;
}

export interface ToolJob {
  call: Call & { kind: "tool" };
  run(setting: ToolSetting): Promise<ToolOutcome>;
}

/** A call, with the function that makes it. */
export type Job = ModelJob | ToolJob;

/** Resolves to the call's serialized result. */
export type Submit = (job: Job) => Promise<string>;

export type PlaceOf = (config: RunnableConfig | undefined) => Place;

interface Scope {
  /** Not set inside a model call, where another model is only a part of that call. */
  submit?: Submit;
  /** Where the code that has this configuration is. */
  placeOf?: PlaceOf;
  /** The model or tool that is starting has been intercepted. */
  isIntercepted?: boolean;
  /** A step retries this call, so LangChain must not. */
  isStep?: boolean;
}

/** Set only while Errand runs a graph. */
export const scope: AsyncLocalStorage<Scope> = new AsyncLocalStorage();
