import type { LanguageModel } from "ai";
import { loadFramework } from "../models/framework.ts";

export const sdk = await loadFramework(
  "errand/ai-sdk",
  "ai@6",
  () => import("ai"),
  (ai) => "ToolLoopAgent" in ai,
);

/** The types are those of ai 6. What is used of them is the same in 7. */
export type Model = Extract<LanguageModel, { specificationVersion: "v3" }>;
export type CallOptions = Parameters<Model["doStream"]>[0];
export type Generated = Awaited<ReturnType<Model["doGenerate"]>>;
export type StreamPart =
  Awaited<ReturnType<Model["doStream"]>>["stream"] extends ReadableStream<infer Part> ? Part : never;
