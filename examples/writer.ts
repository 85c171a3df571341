// Streams a model's answer through the Vercel AI SDK, and records what each attempt costs.
//   npm install ai@6 @ai-sdk/anthropic@3
//   ANTHROPIC_API_KEY=… errand serve writer.ts
import { anthropic } from "@ai-sdk/anthropic";
import { APICallError, streamText } from "ai";
import { defineAgent, Failed, type TaskContext } from "errand";

const MODEL = anthropic("claude-haiku-4-5");
/** In dollars. Take them from your provider's price list. */
const PER_MILLION_TOKENS = { input: 1, output: 5 };

export default defineAgent({
  name: "Writer",
  description: "Streams a language model's answer, and counts what it costs",
  async run(task) {
    await task.artifact("answer", ({ signal }) => write(task, signal), { retries: 2, timeout: "2m" });
  },
});

async function* write(task: TaskContext, abortSignal: AbortSignal): AsyncIterable<string> {
  if (!process.env.ANTHROPIC_API_KEY) throw new Failed("The server needs ANTHROPIC_API_KEY.");
  const { fullStream } = streamText({
    model: MODEL,
    prompt: task.input.text,
    maxOutputTokens: 4096,
    abortSignal,
    maxRetries: 0, // Errand retries instead, as its waits survive a restart.
    includeRawChunks: true,
    onError() {}, // The stream has the error too.
  });
  const charge = meter(task);
  for await (const part of fullStream) {
    if (part.type === "text-delta") yield part.text;
    if (part.type === "raw") await charge(part.rawValue as ProviderEvent);
    if (part.type === "error") throw forErrand(part.error);
    if (part.type === "finish" && !part.rawFinishReason) throw new Error("The model's answer broke off.");
  }
}

type Usage = { input_tokens?: number | null; output_tokens?: number };
type ProviderEvent = { usage?: Usage; message?: { usage?: Usage } };

/**
 * The SDK's own `usage` comes only with a whole answer. The provider's events have running totals, the prompt's in the
 * first of them, so an attempt that fails or is canceled has been charged for all that was reported by then.
 */
function meter(task: TaskContext): (event: ProviderEvent) => Promise<void> {
  const charged = { input: 0, output: 0 };
  return async ({ message, usage = message?.usage }) => {
    for (const kind of ["input", "output"] as const) {
      const tokens = (usage?.[`${kind}_tokens`] ?? 0) - charged[kind];
      if (tokens <= 0) continue;
      charged[kind] += tokens;
      await task.cost({ tokens, amount: (tokens * PER_MILLION_TOKENS[kind]) / 1e6, currency: "USD" });
    }
  };
}

/** `Failed` is not retried, and its text reaches the caller. Any other error is, and goes only to the log. */
function forErrand(error: unknown): unknown {
  if (!APICallError.isInstance(error) || error.isRetryable) return error;
  return new Failed(`The model's provider refused the request with status ${error.statusCode}.`);
}
