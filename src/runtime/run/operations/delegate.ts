/**
 * `task.delegate` is one operation for the child's start, and one more for each question that goes to the code.
 * So `onInput` is ordinary code of the run, and may use operations of its own.
 */
import { z } from "zod";
import { readParts } from "../../../protocol/content.ts";
import { costSchema } from "../../../protocol/delegation.ts";
import { flag, must, struct } from "../../../protocol/fields.ts";
import { compact, type Json, type JsonObject } from "../../../protocol/json.ts";
import { describeLimit } from "../../../protocol/limits.ts";
import * as option from "../../../protocol/options.ts";
import type { Part } from "../../../protocol/types.ts";
import type { ChildQuestion } from "../../../store/hop-records.ts";
import { depthLeft } from "../../delegation/child.ts";
import { type ChildResult, errorOf, type Report, resultOf } from "../../delegation/error.ts";
import { failure } from "../../delegation/outcomes.ts";
import { isAddress } from "../../delegation/peers.ts";
import { carriedOver } from "../../delegation/stand-in.ts";
import { toMessageParts, toRecordable } from "../../recordable.ts";
import type { Transition } from "../../state/draft.ts";
import { awaitHop, concludeHop, openHop, releaseHop, sendDown } from "../../state/hops.ts";
import type { DelegateOptions } from "../../task-context.ts";
import { type Operation, operationId } from "../operation.ts";
import type { Live, Run } from "../run.ts";

/** What each of the operations records. */
type Turn =
  | (Report & { question?: undefined })
  | { hopId: string; question: Pick<ChildQuestion, "id" | "from" | "parts" | "about"> };
export type Perform = <Value>(kind: string, name: string, prepare: (what: string) => Live) => Promise<Value>;

const hasNoSecret = (target: string): boolean => {
  const url = URL.canParse(target) ? new URL(target) : undefined;
  return url !== undefined && !url.username && !url.password;
};

export const callSchema = option.object({
  agent: z
    .preprocess((given) => (given instanceof URL ? given.href : given), option.name)
    .refine(
      (target) => !isAddress(target) || hasNoSecret(target),
      "must be a URL with no credentials in it, which belong in the registry",
    ),
  options: option
    .object({
      skill: option.name.optional(),
      contextId: option.name.optional(),
      metadata: struct.optional(),
      acceptedOutputModes: z.array(option.name, must("an array of media types")).optional(),
      timeout: option.duration.default(7 * 86_400_000),
      patience: option.duration.default(60_000),
      resend: flag.default(true),
      budget: costSchema.optional(),
      relay: z
        .union([flag, z.enum(["progress", "artifacts"])], must('true, false, "progress" or "artifacts"'))
        .default(false),
      onInput: (option.callback as z.ZodType<NonNullable<DelegateOptions["onInput"]>>).optional(),
      signal: z.instanceof(AbortSignal, must("an AbortSignal")).optional(),
    })
    .prefault({}),
});
type Options = z.output<typeof callSchema>["options"];

export async function delegate(
  run: Run,
  perform: Perform,
  name: string,
  given: { agent: unknown; content: unknown; options: unknown },
): Promise<ChildResult> {
  const { limits } = run.env;
  let options: Options | undefined;
  let turn = await perform<Turn>("delegate", name, (what) => {
    const call = option.parse(callSchema, { agent: given.agent, options: given.options }, what);
    options = call.options;
    return start(run, name, call.agent, toMessageParts(given.content, `${what}'s message`, limits), call.options);
  });
  // The same in a task that resumes this one, and different for each child of one name.
  const family = `${name} ${turn.hopId.slice(0, 8)}`;
  while (turn.question) {
    const { hopId, question } = turn;
    const { from, about } = question;
    let parts: Part[] | undefined;
    try {
      const answer = await options?.onInput?.({
        ...readParts(question.parts),
        agent: from.at(-1) ?? "",
        name: about.name,
        kind: about.kind as "ask",
      });
      parts = answer == null ? undefined : toMessageParts(answer, "What onInput returned", limits);
    } catch (error) {
      void run.write((draft) =>
        releaseHop(draft, draft.task.hops?.[hopId], "Its parent could not answer its question."),
      );
      throw error;
    }
    turn = await perform<Turn>("answer", family, () => respond(hopId, question.id, parts, options?.signal));
  }
  return resultOf(turn) as ChildResult;
}

/** With `standIn`, the child gets the rest of the request too, and the task ends as the child does. */
export function start(run: Run, name: string, target: string, content: Part[], options: Options, standIn?: true): Live {
  const { env, outlet, task } = run;
  const { skill, acceptedOutputModes, budget, relay, signal } = options;
  const metadata = toRecordable(options.metadata, "The delegation's metadata", env.limits) as JsonObject | undefined;
  return async (operation) => {
    const { key, openWait } = operation;
    // Not the operation's own id: a task that resumes this one is to have another child.
    const id = operationId(task.id, key);
    if (openWait) return hearFrom(operation, id, undefined, signal);
    if (depthLeft(task, env.limits.delegationDepth) === 0) {
      const limit = `the depth that it was allowed, of at most ${describeLimit(env.limits, "delegationDepth")}`;
      throw errorOf("DEPTH_EXCEEDED", `The chain of delegations is at ${limit}. It may be a loop.`, {
        hopId: id,
        cost: {},
      });
    }
    const carried = standIn
      ? await run.patiently(() => carriedOver(env.ledger.store, task, run.start, target))
      : undefined;
    const hop = {
      id,
      name,
      target,
      local: env.agents.has(target),
      request: {
        ...carried?.request,
        ...compact({ parts: await outlet.parts(content), skill, metadata: outlet.mask(metadata), acceptedOutputModes }),
      },
      contextId: options.contextId ?? carried?.contextId ?? id,
      extensions: carried?.extensions,
      standIn,
      dialled: run.start.dialled,
      budget,
      relay: { progress: relay === true || relay === "progress", artifacts: relay === true || relay === "artifacts" },
      asksCode: options.onInput !== undefined,
      sendsOnce: !options.resend || undefined,
    };
    return hearFrom(operation, id, (draft) => openHop(draft, hop, options), signal);
  };
}

/** With no `parts`, the question goes up to the caller. */
function respond(hopId: string, questionId: string, given: Part[] | undefined, signal: AbortSignal | undefined): Live {
  return async (operation) => {
    if (operation.openWait) return hearFrom(operation, hopId, undefined, signal);
    const parts = given && (await operation.run.outlet.parts(given));
    const reply: Transition = (draft) => {
      const hop = draft.task.hops?.[hopId];
      const question = hop?.questions.find(({ id }) => id === questionId);
      if (hop && question && parts) sendDown(draft, hop, question, { parts });
      else if (question) question.withCode = undefined;
    };
    return hearFrom(operation, hopId, reply, signal);
  };
}

/** Waits until the hop has something for the code. `first` goes into the transaction that opens the wait. */
async function hearFrom(
  operation: Operation,
  hopId: string,
  first: Transition | undefined,
  signal: AbortSignal | undefined,
): Promise<Json> {
  const { run, key } = operation;
  const withdraw: Transition = (draft) => {
    const hop = draft.task.hops?.[hopId];
    if (hop) concludeHop(draft, hop, { error: failure(hop, "WITHDRAWN", "was no longer wanted") });
  };
  const onAbort = (): void => void run.write(withdraw);
  for (let open = first; ; open = () => {}) {
    const before = open;
    const opening: Transition = (draft) => {
      before?.(draft);
      awaitHop(draft, key, hopId);
      if (signal?.aborted) withdraw(draft);
    };
    signal?.addEventListener("abort", onAbort);
    await operation.wait(before || signal?.aborted ? opening : undefined);
    signal?.removeEventListener("abort", onAbort);
    const { outcome, questions = [], cost = {} } = run.task.hops?.[hopId] ?? {};
    if (outcome) {
      operation.onRecord = (draft) => releaseHop(draft, draft.task.hops?.[hopId], "Its parent is done with it.");
      const { error, ...rest } = run.outlet.mask(structuredClone(outcome));
      const report = { ...rest, hopId, cost };
      if (error) throw errorOf(error.code, error.message, report);
      return JSON.parse(JSON.stringify(report));
    }
    // The child may have taken its question back since the wait was settled.
    const question = questions.find(({ withCode }) => withCode);
    if (!question) continue;
    const { id, from, parts, about } = structuredClone(question);
    return { hopId, question: { id, from, parts, about } } as unknown as Json;
  }
}
