/** Loads LangGraph and the parts of LangChain that the adapter uses. */
import { hash } from "node:crypto";
import { loadFramework } from "../models/framework.ts";

const ENTRY_POINT = "errand/langgraph";

type Core = typeof import("@langchain/core/language_models/chat_models") &
  typeof import("@langchain/core/messages") &
  typeof import("@langchain/core/runnables") &
  typeof import("@langchain/core/singletons") &
  typeof import("@langchain/core/tools") &
  typeof import("@langchain/core/utils/async_caller");

export const core: Core = await loadFramework(
  ENTRY_POINT,
  "@langchain/core@^1.5",
  async () => ({
    ...(await import("@langchain/core/language_models/chat_models")),
    ...(await import("@langchain/core/messages")),
    ...(await import("@langchain/core/runnables")),
    ...(await import("@langchain/core/singletons")),
    ...(await import("@langchain/core/tools")),
    ...(await import("@langchain/core/utils/async_caller")),
  }),
  ({ AsyncCaller }) => "callWithRetries" in AsyncCaller.prototype,
);

export const langGraph: typeof import("@langchain/langgraph") = await loadFramework(
  ENTRY_POINT,
  "@langchain/langgraph@^1.7",
  () => import("@langchain/langgraph"),
  (exported) => "UnknownInterruptError" in exported,
);

const { serde } = new langGraph.MemorySaver();

/** JSON text in which messages keep their classes, as in any checkpoint. */
export async function serialize(value: unknown): Promise<string> {
  const [, bytes] = await serde.dumpsTyped([value]);
  return new TextDecoder().decode(bytes);
}

export async function deserialize<Value>(text: string): Promise<Value> {
  return (await serde.loadsTyped("json", text))[0];
}

export function hashOf(value: unknown): string {
  return hash("sha256", JSON.stringify(value)).slice(0, 32);
}
