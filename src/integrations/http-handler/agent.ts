import type { RequestContext, StepOptions, TaskContext } from "../../index.ts";
import { type Agent, defineAgent } from "../../index.ts";
import type { Input } from "../../protocol/content.ts";
import { A2AError, Failed } from "../../protocol/errors.ts";
import { Refused } from "../../protocol/refused.ts";
import type { Message, Part } from "../../protocol/types.ts";
import type { HandlerAnswer, HandlerRequest } from "./contract.ts";
import { Handler, TransientError } from "./handler.ts";
import { type HttpHandlerOptions, readOptions } from "./options.ts";

/**
 * Makes an agent from one HTTP endpoint, written in any language. Each message is posted to it, and it responds with a
 * message.
 *
 * @example
 * ```ts
 * const agent = fromHttpHandler({ name: "Orders", description: "Finds orders", url: "http://127.0.0.1:9000/" });
 * await serve(agent);
 * ```
 */
export function fromHttpHandler(options: HttpHandlerOptions): Agent {
  const [settings, description] = readOptions(options, process.env);
  const { durable, retries, backoff } = settings;
  const handler = new Handler(settings);
  if (durable) return defineAgent({ ...description, run: (task) => converse(handler, task, { retries, backoff }) });
  return defineAgent({
    ...description,
    pushNotifications: false,
    idempotency: false,
    reply: (input, context) => relay(handler, input, context),
  });
}

async function relay(handler: Handler, { message }: Input, context: RequestContext): Promise<Part[]> {
  const { contextId, caller, signal } = context;
  try {
    // Without a store, waiting calls would pile up in memory whenever callers are faster than the handler.
    if (handler.busy) throw new A2AError("UNAVAILABLE", "The handler has as many calls as it may take at once.");
    return (await handler.call({ message: await withLinks(context, message), contextId }, { caller, signal })).parts;
  } catch (error) {
    if (!(error instanceof A2AError)) throw error;
    const { code, violations, metadata, cause } = error;
    const advice = code === "UNAVAILABLE" ? " Send the same request again." : "";
    throw new Refused(code, error.message + advice, { violations, metadata, cause });
  }
}

/** Calls the handler with the task's first message, and again with the answer to each question that it asks. */
async function converse(handler: Handler, task: TaskContext, policy: StepOptions): Promise<Part[]> {
  const { id: taskId, contextId } = task;
  let request: HandlerRequest = { message: task.input.message, contextId };
  for (let round = 1; ; round++) {
    const { parts, inputRequired } = await callInStep(handler, task, request, policy);
    if (!inputRequired) return parts;
    const question: Message = {
      messageId: `${taskId}-question-${round}`,
      taskId,
      contextId,
      role: "ROLE_AGENT",
      parts,
    };
    const { message } = await task.ask("input", parts);
    request = { message, contextId, history: [...(request.history ?? []), request.message, question] };
  }
}

function callInStep(
  handler: Handler,
  task: TaskContext,
  request: HandlerRequest,
  policy: StepOptions,
): Promise<HandlerAnswer> {
  return task.step(
    "call the handler",
    async ({ signal, idempotencyKey }) => {
      const message = await withLinks(task, request.message);
      const history = request.history && (await Promise.all(request.history.map((one) => withLinks(task, one))));
      const linked = { ...request, message, history };
      return handler.call(linked, { caller: task.caller, signal, idempotencyKey }).catch((error: unknown) => {
        throw error instanceof A2AError && !(error instanceof TransientError) ? new Failed(error.message) : error;
      });
    },
    policy,
  );
}

/** The handler fetches a stored file by its link. */
async function withLinks(context: Pick<RequestContext, "link">, message: Message): Promise<Message> {
  return { ...message, parts: await Promise.all(message.parts.map((part) => context.link(part))) };
}
