/** Validates and copies an executor's events, so that it may change or reuse its objects. */
import { z } from "zod";
import type { TurnChunk, TurnEnding, TurnStatus } from "../../agent/turn.ts";
import { toMessageParts, toRecordable } from "../../engine/recordable.ts";
import { toParts } from "../../protocol/content.ts";
import { ErrandError } from "../../protocol/errors.ts";
import { describeIssues, flag, must, strings, struct, text } from "../../protocol/fields.ts";
import { compact } from "../../protocol/json.ts";
import type { Limits } from "../../protocol/limits.ts";
import * as option from "../../protocol/options.ts";
import { isInterrupted, isTerminal, TASK_STATES } from "../../protocol/states.ts";
import type { TaskState } from "../../protocol/types.ts";

const id = text.min(1, "must not be empty");
const parts = z.array(z.unknown(), must("an array of parts"));
const metadata = struct.optional();
const extensions = strings.optional();

const message = option
  .object({ parts, messageId: id.optional(), metadata, extensions, referenceTaskIds: strings.optional() })
  .optional();

function stateIn(states: TaskState[]): z.ZodType<TaskState> {
  return z.enum(states, must(`one of ${states.join(", ")}`));
}

const report = option.object({ state: stateIn(["TASK_STATE_WORKING", "TASK_STATE_AUTH_REQUIRED"]), message, metadata });
const ending = report.extend({
  state: stateIn(TASK_STATES.filter((state) => isTerminal(state) || isInterrupted(state))),
  direct: flag.optional(),
});
const chunk = option.object({
  artifact: option.object({
    artifactId: id,
    name: text.optional(),
    description: text.optional(),
    parts,
    metadata,
    extensions,
  }),
  append: flag.optional(),
  lastChunk: flag.optional(),
  metadata,
});

export function readReport(given: unknown, limits: Limits): TurnStatus {
  return readStatus(parse(report, given, "The status that the agent reported"), limits);
}

export function readEnding(given: unknown, limits: Limits): TurnEnding {
  return readStatus(parse(ending, given, "What the agent's play returned"), limits);
}

export function readChunk(given: unknown, limits: Limits): TurnChunk {
  const { artifact, ...rest } = parse(chunk, given, "The chunk that the agent delivered");
  const what = "An artifact's metadata";
  const content = toParts(artifact.parts, "An artifact", limits.jsonDepth);
  return { ...copy(rest, what, limits), artifact: { ...copy(artifact, what, limits), parts: content } };
}

function readStatus({ message, ...rest }: z.output<typeof ending>, limits: Limits): TurnEnding {
  const what = "A status's metadata";
  const status = copy(rest, what, limits);
  if (!message) return status;
  const content = toMessageParts(message.parts, "A message from the agent", limits);
  return { ...status, message: { ...copy(message, what, limits), parts: content } };
}

function copy<Holder extends { metadata?: object }>(holder: Holder, what: string, limits: Limits): Holder {
  return compact({ ...holder, metadata: toRecordable(holder.metadata, what, limits) });
}

function parse<Value>(schema: z.ZodType<Value>, given: unknown, what: string): Value {
  const { data, error } = schema.safeParse(given);
  if (!error) return data;
  throw new ErrandError("INVALID_AGENT_RESPONSE", `${what} is not valid: ${describeIssues(error)}.`);
}
