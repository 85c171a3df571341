/** Reads one streamed answer. The framework does not say how it ended, so that is taken from the provider's own events. */
import type { StreamEvent } from "@openai/agents";
import { type Answer, AnswerCut, type Finish, type Usage } from "../models/answer.ts";
import { toJson } from "../models/tool-steps.ts";

type Response = Extract<StreamEvent, { type: "response_done" }>["response"];

/** The fields that are read of an event of the Responses API, of Chat Completions, or of a model of the AI SDK. */
interface ProviderEvent {
  type?: string;
  delta?: unknown;
  response?: {
    incomplete_details?: { reason?: string } | null;
    error?: { code?: string } | null;
    usage?: { input_tokens: number; output_tokens: number; input_tokens_details?: { cached_tokens?: number } } | null;
  };
  choices?: { index?: number; finish_reason?: string | null; delta?: { reasoning?: unknown; tool_calls?: unknown } }[];
  finishReason?: string | { unified: string };
}

const REASONS: Record<string, Finish["reason"]> = {
  tool_calls: "tool-calls",
  function_call: "tool-calls",
  max_output_tokens: "length",
  content_filter: "content-filter",
  // These are worth another attempt.
  server_error: "cut",
  rate_limit_exceeded: "cut",
  error: "cut",
};

/** Resolves only for a whole answer. The reasoning of a guarded agent is never shown, as no guardrail checks it. */
export async function readAnswer(
  events: AsyncIterable<StreamEvent>,
  answer: Answer,
  isGuarded: boolean,
): Promise<Response> {
  let response: Response | undefined;
  let reason: string | undefined;
  let usage: Usage = {};
  let [hasBegun, hasText] = [false, false];
  try {
    for await (const event of events) {
      hasBegun = true;
      if (event.type === "output_text_delta") {
        hasText = true;
        await answer.text(event.delta);
      } else if (event.type === "response_done") {
        response = event.response;
      } else if (event.type === "model") {
        const raw: ProviderEvent = event.event ?? {};
        reason = reasonIn(raw, reason);
        const used = raw.response?.usage;
        if (used)
          usage = {
            input: used.input_tokens,
            output: used.output_tokens,
            cachedInput: used.input_tokens_details?.cached_tokens,
          };
        const reasoning = /reasoning.*delta$/.test(raw.type ?? "") ? raw.delta : raw.choices?.[0]?.delta?.reasoning;
        if (typeof reasoning === "string" && !isGuarded) await answer.reasoning(reasoning);
        else answer.count(unshownIn(raw));
      }
    }
  } catch (cause) {
    if (!hasBegun && !isLostRequest(cause)) throw cause;
    // The framework throws for some endings, such as a truncated answer. Those are not retried.
    if (reason && !["stop", "tool-calls", "cut"].includes(reason)) await answer.finish({ reason, usage });
    throw new AnswerCut("The model's answer broke off.", { cause });
  }
  if (response && !hasText) await answer.text(textIn(response.output));
  await answer.finish(response ? finishOf(response, reason) : { reason: "cut", usage });
  const { id, usage: total, output } = response as Response;
  return toJson({ id, usage: total, output }) as Response;
}

export function textIn(output: Response["output"]): string {
  const parts = output.flatMap((item) => (item.type === "message" ? item.content : []));
  return parts.map((part) => (part.type === "output_text" ? part.text : "")).join("");
}

function reasonIn({ type, response, choices, finishReason }: ProviderEvent, earlier?: string): string | undefined {
  let given = typeof finishReason === "object" ? finishReason.unified : finishReason;
  if (type === "response.incomplete") given = response?.incomplete_details?.reason ?? "incomplete";
  if (type === "response.failed") given = response?.error?.code ?? "error";
  // The framework takes a Chat Completions stream that just stops for a whole answer.
  if (choices) given = choices.find(({ index }) => !index)?.finish_reason || (earlier ?? "cut");
  return given === undefined ? earlier : (REASONS[given] ?? given);
}

/** Tool arguments and hidden reasoning, which count towards the estimate of a call that is cut short. */
function unshownIn({ type, delta, choices }: ProviderEvent): string {
  if (typeof delta === "string") return /(output_text\.|^text-)delta$/.test(type ?? "") ? "" : delta;
  const reasoning = choices?.[0]?.delta?.reasoning;
  const calls = (choices?.[0]?.delta?.tool_calls ?? []) as { function?: { arguments?: string } }[];
  return typeof reasoning === "string" ? reasoning : calls.map((call) => call.function?.arguments ?? "").join("");
}

function finishOf({ id, usage, output }: Response, reason = "stop"): Finish {
  const messages = output.flatMap((item) => (item.type === "message" ? [item] : []));
  const isRefused = messages.some(({ content }) => content.some(({ type }) => type === "refusal"));
  const isIncomplete = reason === "stop" && messages.some(({ status }) => status === "incomplete");
  const cachedInput = [usage.inputTokensDetails ?? []].flat()[0]?.cached_tokens;
  return {
    reason: isRefused ? "content-filter" : isIncomplete ? "incomplete" : reason,
    // A provider that reports no usage appears as zeros, and is estimated.
    usage: usage.inputTokens > 0 ? { input: usage.inputTokens, output: usage.outputTokens, cachedInput } : {},
    responseId: id,
  };
}

/** The OpenAI client's timeout, or an error as the stream's first event. Neither has a status or a network code. */
function isLostRequest(error: unknown): boolean {
  if (!(error instanceof Error) || ("status" in error && error.status !== undefined)) return false;
  return /^API(ConnectionTimeout)?Error$/.test(error.constructor.name);
}
